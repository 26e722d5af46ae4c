/** How long each of the things that a turn waited for took. */

import { type Call, isModelOutput } from "../events.js";
import { findTurnModel, runsShellCommand } from "../turns/turn.js";
import { type CauseSegment, toMainCause } from "./causes.js";
import { LONGEST_REPLY_MS } from "./segments.js";
import type { CallRun, Overhead, TurnFacts } from "./turn-facts.js";

/** `outside` has the hooks that ran before or after the turn. `approval` is by what waited: edits, a command or a tool. */
export type TimingKind = "command" | "subagent" | "hook" | "outside" | "approval" | "compaction";

/** One time that a turn waited for something. The length is null where it is unknown. */
export type Timing = {
  readonly kind: TimingKind;
  readonly name: string;
  readonly atMs: number;
  lengthMs: number | null;
};

export const OTHER = "other";
export const EDITS = "edits";

/** A shell call that was stored with no name has none that is known. */
export function nameCommand(call: Call): string | undefined {
  return runsShellCommand(call) ? (call.name ?? OTHER) : undefined;
}

export function listTimings(facts: TurnFacts, segments: readonly CauseSegment[]): Timing[] {
  return [...timeCalls(facts), ...timeOverheads(facts), ...timeApprovals(facts, segments)];
}

/** The commands and subagents that calls started. */
function timeCalls({ turn, calls, delegated }: TurnFacts): Timing[] {
  const timings: Timing[] = [];
  const lastRuns = new Map<string, Timing>();
  const launches = new Map(
    turn.events.flatMap((event) => (event.kind === "task-started" ? [[event.atMs, event.ref]] : [])),
  );
  for (const { call, ranMs, endMs } of calls) {
    // A call that only launches work says nothing of how long that work takes.
    const isLaunch = (launches.get(endMs) ?? call.ref) !== call.ref;
    if (call.activity === "delegate") {
      const launched = delegated.find(({ startMs }) => startMs === endMs);
      const lastedMs = launched?.task.end && launched.endMs > call.atMs ? launched.endMs - call.atMs : null;
      const lengthMs = isLaunch || /spawn/i.test(call.tool) ? lastedMs : ranMs;
      timings.push({ kind: "subagent", name: call.name ?? OTHER, atMs: call.atMs, lengthMs });
    }

    const command = nameCommand(call);
    if (command === undefined) continue;
    const lengthMs = isLaunch && ranMs !== null && ranMs < LAUNCH_MS ? null : ranMs;
    const polled = call.polls && lastRuns.get(command);
    if (polled) {
      polled.lengthMs = lengthMs === null || polled.lengthMs === null ? null : polled.lengthMs + lengthMs;
      continue;
    }
    const run: Timing = { kind: "command", name: command, atMs: call.atMs, lengthMs };
    timings.push(run);
    lastRuns.set(command, run);
  }
  return timings;
}

function timeOverheads({ turn, overheads }: TurnFacts): Timing[] {
  const timings: Timing[] = [];
  for (const { on, hook = "", startMs, endMs } of firingsOf(overheads)) {
    const lengthMs = endMs - startMs;
    const insideMs = Math.max(0, Math.min(endMs, turn.endedAtMs) - Math.max(startMs, turn.startedAtMs));
    // A hook before the turn belongs to the turn's day, and not to the one before.
    const atMs = Math.max(startMs, turn.startedAtMs);
    // Before a compaction that the person asked for, the time since the last step is the person's own.
    if (on === "compaction" && insideMs > 0) timings.push({ kind: on, name: "", atMs, lengthMs: insideMs });
    if (on !== "hooks") continue;
    timings.push({ kind: "hook", name: hook, atMs, lengthMs });
    if (insideMs < lengthMs) timings.push({ kind: "outside", name: hook, atMs, lengthMs: lengthMs - insideMs });
  }
  return timings;
}

function timeApprovals({ calls }: TurnFacts, segments: readonly CauseSegment[]): Timing[] {
  const timings: Timing[] = [];
  for (const segment of segments) {
    const asker = findAskingCall(segment, calls)?.call;
    if (!asker) continue;
    const name = nameCommand(asker) ?? (asker.activity === "edit" ? EDITS : asker.tool);
    timings.push({ kind: "approval", name, atMs: segment.startMs, lengthMs: segment.endMs - segment.startMs });
  }
  return timings;
}

/** A command that goes to the background later than this had kept the agent waiting. */
const LAUNCH_MS = 5000;

/** The call that a wait for approval was for: the first of those that were open. */
export function findAskingCall(
  { cause, startMs, endMs }: CauseSegment,
  calls: readonly CallRun[],
): CallRun | undefined {
  if (toMainCause(cause) !== "approval") return undefined;
  return calls.find((run) => run.call.atMs < endMs && run.startMs > startMs);
}

/** The hooks of one event run in parallel, and count as one. */
function firingsOf(overheads: readonly Overhead[]): Overhead[] {
  const firings: Overhead[] = [];
  for (const one of overheads) {
    const last = firings.at(-1);
    if (last?.on === one.on && last.hook === one.hook && one.startMs < last.endMs)
      firings.splice(-1, 1, { ...one, startMs: Math.min(last.startMs, one.startMs) });
    else firings.push(one);
  }
  return firings;
}

/** One request to the model, from what it was last told to the last thing that it wrote. */
type TimedReply = {
  readonly model: string | undefined;
  readonly startMs: number;
  endMs: number;
  tokens: number;
};

/** Those of a known length. A hook, a compaction or a retry before a reply is not part of it. */
function repliesOf({ steps, overheads, annotations, isOpaque }: TurnFacts): TimedReply[] {
  const replies: TimedReply[] = [];
  let toldAtMs: number | undefined;
  for (const step of isOpaque ? [] : steps) {
    if (!isModelOutput(step)) {
      // What the person types meanwhile is stamped then, and reaches the model only with the next result.
      if (step.kind !== "note" || toldAtMs === undefined) toldAtMs = step.atMs;
      continue;
    }
    // A client may return a call's result while the model still writes the next call of the same reply.
    if (toldAtMs !== undefined && !step.continues) {
      const startMs = overheads.reduce(
        (latest, { endMs }) => (endMs <= step.atMs ? Math.max(latest, endMs) : latest),
        toldAtMs,
      );
      replies.push({ model: step.model, startMs, endMs: step.atMs, tokens: 0 });
    }
    toldAtMs = undefined;
    const reply = replies.at(-1);
    if (reply) Object.assign(reply, { endMs: step.atMs, tokens: reply.tokens + (step.tokens ?? 0) });
  }
  for (const { atMs, tokens } of annotations) {
    const reply = tokens && replies.findLast(({ endMs }) => endMs <= atMs);
    if (reply) reply.tokens += tokens;
  }
  return replies.filter(({ startMs, endMs }) => endMs > startMs && endMs - startMs <= LONGEST_REPLY_MS);
}

export type ReplyLengths = readonly (readonly [lengthMs: number, tokens: number])[];

/** A turn goes by its first model, so a reply of another is left out. */
export function measureReplies(facts: TurnFacts): ReplyLengths {
  const model = findTurnModel(facts.turn);
  return repliesOf(facts)
    .filter((reply) => !reply.model || reply.model === model)
    .map(({ startMs, endMs, tokens }) => [endMs - startMs, tokens]);
}
