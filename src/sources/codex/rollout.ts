/** "Rollout" is Codex's word for a transcript. This file keeps track of its turns, and gives its events their keys. */

import { type EventData, MAIN_THREAD, type Opening } from "../../core/events.js";
import { amount, type Fields, flag, isFields, text } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import type { Reading, Thread } from "../reading/reading.js";
import type { RolloutState } from "./state.js";

/** `started_at` is in whole seconds, so a turn's own start can seem a little early. */
const CLOCK_SLACK_MS = 2000;

/** A turn's id of this length is a UUID, and so is unique by itself. */
const SHORTEST_UNIQUE_ID = 32;

/** Only a rollout's header names a branch, so turns in a later folder still carry the first folder's branch. */
const KEEPS_FIRST_BRANCH = { keepsFirstBranch: true } as const;

/** The kinds of event that can come between a turn's `begin` and its `turn_context` record. */
const BEFORE_CONTEXT: ReadonlySet<EventData["kind"]> = new Set([
  "prompt",
  "wake",
  "goal",
  "continuation",
  "note",
  "spent",
  "usage",
]);

/** A view of a rollout while one of its records is being read. `atMs` is that record's time. */
export class Rollout {
  constructor(
    readonly thread: Thread,
    readonly state: RolloutState,
    readonly atMs: number,
  ) {
    // A pass that resumes from a saved cursor has a new `Thread`, which does not know the folder yet.
    thread.enterFolder(state.cwd, KEEPS_FIRST_BRANCH);
  }

  get isMainThread(): boolean {
    return this.thread.name === MAIN_THREAD;
  }

  /** The `Opening` fields for an event that opens a turn at this record. */
  get opening(): Opening {
    const { mode, effort, branch, version, isHeadless, hasAutoReview } = this.state;
    return { mode, effort, branch, version, headless: flag(isHeadless), autoReview: flag(hasAutoReview) };
  }

  /** Whether this record is another chat's, which a fork or an import has copied. */
  get isCopy(): boolean {
    const { isSkippingCopy, isFork, createdAtMs } = this.state;
    return isSkippingCopy || (isFork && this.atMs <= createdAtMs + CLOCK_SLACK_MS);
  }

  /**
   * Adds an event. `id` distinguishes it from the turn's other events, and defaults to its position in the turn. The
   * event's key is derived from the turn's key, so it stays the same when a fork or a migration gives the record a new
   * timestamp.
   */
  add(data: EventData, id?: string, ref = 0): void {
    const { state, atMs } = this;
    if (state.isSkippingCopy) return;
    const idInTurn = id ?? String(this.takeStep());
    const turnKey = state.turnKey ?? hashKey(`${state.id} ${atMs}`);
    this.thread.add(hashKey(idInTurn, hashKey(data.kind, turnKey)), atMs, data, ref);
  }

  /** Reads the mark at a turn's start. */
  beginTurn(mark: Fields): void {
    const { state, atMs } = this;
    const turnId = text(mark.turn_id);
    state.isSkippingCopy = this.isCopyWithFalseTimes(mark);
    if (state.isSkippingCopy) this.thread.hasUncountedReplies = true;
    state.turnKey = hashKey(turnId.length >= SHORTEST_UNIQUE_ID ? turnId : `${state.id} ${turnId} ${atMs}`);
    state.step = 0;
    state.turnStartedAtMs = atMs;
    state.isCalling = false;
    state.askingScript = undefined;
    // Newer clients record what triggered a turn. A turn with no trigger only wraps a command, such as a `!` command.
    const command = flag(isFields(mark.turn_attribution) && !mark.turn_attribution.turn_trigger);
    this.add({ kind: "begin", ...this.opening, command }, "begin");
  }

  endTurn(kind: "end" | "interrupt"): void {
    const { state } = this;
    // A goal that was typed during this turn belongs to this turn, and must not count as the next turn's prompt.
    state.isGoalTyped = false;
    state.isCalling = false;
    state.lastTurnEndedAtMs = this.atMs;
    this.add({ kind }, "end");
  }

  /**
   * Moves the current turn into the folder that its context names. The context is written after the turn's start, and
   * by old clients after its prompt, so the move is dated back to the turn's first event.
   */
  changeFolder(cwd: string | undefined, file: Reading): void {
    if (cwd === undefined || cwd === this.state.cwd) return;
    this.state.cwd = cwd;
    const { events } = this.thread;
    const boundary = events.findLastIndex(({ data }) => !BEFORE_CONTEXT.has(data.kind));
    // If this pass has no earlier event to mark the turn's start, the turn may have begun in the previous pass.
    if (boundary < 0) file.revisesEarlierPass = true;
    const position = events[boundary]?.data.kind === "begin" ? boundary : boundary + 1;
    this.thread.enterFolder(cwd, { ...KEEPS_FIRST_BRANCH, position });
  }

  /** The next position in the turn. In a rollout that marks no turns, positions count from each new timestamp. */
  private takeStep(): number {
    const { state, atMs } = this;
    if (state.turnKey === undefined && state.stepAtMs !== atMs) state.step = 0;
    state.stepAtMs = atMs;
    state.step = (state.step ?? 0) + 1;
    return state.step;
  }

  /**
   * Whether a turn is a copy that has lost its original times, and so must be skipped. A copy that kept its times is
   * read, and is matched with its original by key.
   */
  private isCopyWithFalseTimes(mark: Fields): boolean {
    const turnId = text(mark.turn_id);
    // Another agent's chat, which Codex has imported, has the time of the import on every line.
    if (turnId.startsWith("external-import-turn")) return true;
    if (!this.state.isFork) return false;
    const trueStartMs = readUuidTimeMs(turnId) ?? (amount(mark.started_at) ?? Infinity) * 1000;
    const predatesFork = trueStartMs < this.state.createdAtMs - CLOCK_SLACK_MS;
    const hasLaterTimestamp = this.atMs - trueStartMs > CLOCK_SLACK_MS;
    return predatesFork && hasLaterTimestamp;
  }
}

/** A version 7 UUID begins with the time at which it was made. */
function readUuidTimeMs(id: string): number | undefined {
  if (!/^[\da-f]{8}-[\da-f]{4}-7/.test(id)) return undefined;
  return Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
}
