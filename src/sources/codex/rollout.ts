import type { EventData, Opening } from "../../core/events.js";
import { amount, type Fields, flag, isFields, name, text } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import type { Memory, Reading, Thread } from "../reading/reading.js";

/** `started_at` is in whole seconds, so a turn's own start can seem a little early. */
const CLOCK_SLACK_MS = 2000;

/** A rollout at one record. It gives events the keys that survive a fork's restamping and a migration. */
export class Rollout {
  readonly memory: Memory;
  readonly thread: Thread;

  constructor(
    file: Reading,
    readonly atMs: number,
  ) {
    this.memory = file.memory;
    this.thread = file.thread(text(file.memory.chat), text(file.memory.thread));
    this.thread.enterFolder(name(file.memory.cwd), WITH_HEADERS_BRANCH);
  }

  get model(): string | undefined {
    return name(this.memory.model);
  }

  get opening(): Opening {
    const { mode, effort, branch, version, headless, autoReview } = this.memory;
    return {
      mode: name(mode),
      effort: name(effort),
      branch: name(branch),
      version: name(version),
      headless: flag(headless),
      autoReview: flag(autoReview),
    };
  }

  /** Whether this record is another chat's, which a fork or an import has copied. */
  get isCopy(): boolean {
    const { copying, inherits, createdAtMs } = this.memory;
    return Boolean(copying || (inherits && this.atMs <= (amount(createdAtMs) ?? 0) + CLOCK_SLACK_MS));
  }

  beginTurn(started: Fields): void {
    const id = text(started.turn_id);
    const startedAtMs = uuidTimeMs(id) ?? (amount(started.started_at) ?? Infinity) * 1000;
    const predatesFile = startedAtMs < (amount(this.memory.createdAtMs) ?? 0) - CLOCK_SLACK_MS;
    // A copy that kept its times is matched by key. One stamped with the fork's time says nothing true.
    // Another agent's chat, which Codex has imported, has the time of the import on every line.
    this.memory.copying =
      id.startsWith("external-import-turn") ||
      (Boolean(this.memory.inherits) && predatesFile && this.atMs - startedAtMs > CLOCK_SLACK_MS);
    if (this.memory.copying) this.thread.hasUncountedReplies = true;
    this.memory.turn = hashKey(id.length >= 32 ? id : `${this.memory.id} ${id} ${this.atMs}`);
    this.memory.step = 0;
    this.memory.turnAtMs = this.atMs;
    this.memory.isCalling = undefined;
    this.memory.askingCell = undefined;
    // Newer clients say what triggered a turn. Nothing did if it only stands around a command, as around `!`.
    const command = flag(isFields(started.turn_attribution) && !started.turn_attribution.turn_trigger);
    this.add({ kind: "begin", ...this.opening, command }, "begin");
  }

  /** `id` tells the event from the others of its turn. With none, its place in the turn does. */
  add(data: EventData, id?: string, ref = 0): void {
    const { memory, atMs } = this;
    if (memory.copying) return;
    let place = id;
    if (place === undefined) {
      if (memory.turn === undefined && memory.stepAtMs !== atMs) memory.step = 0;
      memory.stepAtMs = atMs;
      memory.step = (amount(memory.step) ?? 0) + 1;
      place = String(memory.step);
    }
    const turn = amount(memory.turn) ?? hashKey(`${memory.id} ${atMs}`);
    this.thread.add(hashKey(place, hashKey(data.kind, turn)), atMs, data, ref);
  }
}

/** A version 7 UUID begins with the time at which it was made. */
function uuidTimeMs(id: string): number | undefined {
  return /^[\da-f]{8}-[\da-f]{4}-7/.test(id) ? Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16) : undefined;
}

/** A turn's context names its folder, but is written after the turn's start, and by old clients after its prompt. */

/** Only a rollout's header names a branch. */
export const WITH_HEADERS_BRANCH = { keepsFirstBranch: true } as const;

/** What can stand between a turn's `begin` and its context. */
const PRELUDE: ReadonlySet<EventData["kind"]> = new Set([
  "prompt",
  "wake",
  "goal",
  "continuation",
  "note",
  "spent",
  "usage",
]);

export function changeFolder(cwd: string | undefined, thread: Thread, file: Reading): void {
  if (cwd === undefined || cwd === file.memory.cwd) return;
  file.memory.cwd = cwd;
  const before = thread.events.findLastIndex(({ data }) => !PRELUDE.has(data.kind));
  if (before < 0) file.revisesEarlierPass = true;
  const position = thread.events[before]?.data.kind === "begin" ? before : before + 1;
  thread.enterFolder(cwd, { ...WITH_HEADERS_BRANCH, position });
}
