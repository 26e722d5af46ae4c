/** Gathers the evidence of where each turn's time went: its steps, its calls, its overheads and its subagents. */

import type { Chat } from "../chat.js";
import { groupBy } from "../collections.js";
import { type Annotation, type Call, type ChatEvent, type EventOf, isStep } from "../events.js";
import { threadTraits } from "../thread-traits.js";
import { MINUTE_MS } from "../time/durations.js";
import type { TimeRange } from "../time/time-range.js";
import { type BackgroundTask, pairCalls, runsShellCommand, type TimedCall, type Turn } from "../turns/turn.js";

/** All that shows where one turn's time went. */
export type TurnFacts = {
  readonly turn: Turn;
  /**
   * True if the events cannot separate the model's time from the tools' time, as in an imported table. The turn's
   * causes are then unknown.
   */
  readonly isOpaque: boolean;
  /** The opener and the turn's steps, in time order. */
  readonly steps: readonly ChatEvent[];
  readonly calls: readonly CallRun[];
  /** The annotations up to the next turn's start, so that a Stop hook is among them. */
  readonly annotations: readonly Annotation[];
  readonly overheads: readonly Overhead[];
  /** The background subagents that the turn launched, each for as long as it is known to have worked. */
  readonly delegated: readonly (TimeRange & { readonly task: BackgroundTask })[];
};

/** Time spent on hooks, retries or compaction. */
export type Overhead = TimeRange & Pick<EventOf<"spent">, "on" | "hook">;

/**
 * A call, with the time in which it ran. That excludes any time in which it was only pending, such as a wait for
 * approval.
 */
export type CallRun = TimedCall & {
  /** The earliest moment at which the call can have started to run. */
  readonly startMs: number;
  /**
   * The time of the call's result. If there is no result, the time of the step at which the turn moved on without one.
   */
  readonly endMs: number;
  /** How long the call ran. Null if it has no result, or if only an upper bound is known, from its time limit. */
  readonly ranMs: number | null;
};

/** The longest that a reply is assumed to take. A longer silence means that the machine slept or the request hung. */
export const LONGEST_REPLY_MS = 20 * MINUTE_MS;

/**
 * A call must be delayed for longer than this before nem infers a wait for approval. A shorter delay can be the
 * client's own work, or a slow disk.
 */
export const SHORTEST_INFERRED_WAIT_MS = 10_000;

/** An overhead of no stated length is dropped if it would be longer than this. */
const LONGEST_OVERHEAD_MS = 10 * MINUTE_MS;

/** The longest that reading or writing a local file is taken to run. */
const INSTANT_MS = 1000;

export function collectTurnFacts(chat: Chat): TurnFacts[] {
  const subagentTasks = chat.tasks.filter(({ type }) => type === "subagent");
  const tasksByTurn = groupBy(subagentTasks, ({ turn }) => turn);
  let nextAnnotation = 0;
  return chat.turns.map((turn, index) => {
    const nextTurnMs = chat.turns[index + 1]?.startedAtMs ?? Infinity;
    const firstAnnotation = nextAnnotation;
    while ((chat.annotations[nextAnnotation]?.atMs ?? Infinity) < nextTurnMs) nextAnnotation++;
    const annotations = chat.annotations.slice(firstAnnotation, nextAnnotation);

    const steps = [turn.opener, ...turn.events.filter(isStep)].sort((a, b) => a.atMs - b.atMs);
    const delegated = (tasksByTurn.get(turn) ?? []).map((task) => ({
      task,
      startMs: task.start.atMs,
      endMs: task.end?.atMs ?? chat.subagentWork.get(task.start.ref)?.at(-1)?.atMs ?? task.start.atMs,
    }));
    return {
      turn,
      isOpaque: !threadTraits(chat.primaryThread).showsCauses || Boolean(turn.opener.untimedCalls),
      steps,
      calls: listCallRuns(turn),
      annotations,
      overheads: [...listRecordedOverheads(steps, annotations), ...listRetries(steps)],
      delegated,
    };
  });
}

/** The overheads that `spent` annotations record. */
function listRecordedOverheads(steps: readonly ChatEvent[], annotations: readonly Annotation[]): Overhead[] {
  const overheads: Overhead[] = [];
  for (const annotation of annotations) {
    if (annotation.kind !== "spent") continue;
    const { on, hook, atMs, forMs } = annotation;
    // An overhead with no stated length began at the previous step. Notes are skipped in finding that step, since a
    // compaction's summary is a note that is dated just before the compaction's end.
    const isBefore = (step: ChatEvent): boolean => step.atMs < atMs && step.kind !== "note";
    const lengthMs = forMs ?? atMs - (steps.findLast(isBefore)?.atMs ?? 0);
    if (forMs !== undefined || lengthMs <= LONGEST_OVERHEAD_MS) {
      overheads.push({ on, hook, startMs: atMs - lengthMs, endMs: atMs });
    }
  }
  return overheads;
}

/**
 * The time lost to each failed request: from the step before it to the end of its back-off. After a usage limit, the
 * lost time lasts until the next step.
 */
function listRetries(steps: readonly ChatEvent[]): Overhead[] {
  const retries: Overhead[] = [];
  for (const [index, step] of steps.entries()) {
    const backOffMs = findBackOffMs(step);
    if (backOffMs === undefined) continue;
    const previousMs = steps[index - 1]?.atMs ?? step.atMs;
    const nextMs = steps[index + 1]?.atMs ?? Infinity;
    const startMs = step.atMs - previousMs > LONGEST_REPLY_MS ? step.atMs : previousMs;
    const waitedOutLimit = step.kind === "error" && step.limit && nextMs < Infinity;
    const endMs = waitedOutLimit ? nextMs : Math.min(nextMs, step.atMs + backOffMs);
    retries.push({ on: "retries", startMs, endMs });
  }
  return retries;
}

/** How long the client meant to wait after a failed request. Undefined if the step is not a failed request. */
function findBackOffMs(step: ChatEvent): number | undefined {
  if (step.kind === "note") return step.retryInMs;
  return step.kind === "error" ? 0 : undefined;
}

function listCallRuns(turn: Turn): CallRun[] {
  if (turn.opener.untimedCalls) return [];
  const runs: CallRun[] = [];
  let lastEditEndMs = 0;
  for (const { call, endedAtMs, result } of pairCalls(turn)) {
    const endMs = endedAtMs ?? findAbandonedAtMs(turn, call.atMs);
    const earliestMs = findEarliestStartMs(turn, call, endMs, lastEditEndMs);
    if (call.activity === "edit" && isInstant(call)) lastEditEndMs = endMs;

    // If the result came much later than the call can have needed, the call is assumed to have waited first and run
    // last.
    const longestRunMs = result?.ranMs ?? findTimeLimitMs(call);
    const stoodOpen = endMs - earliestMs - longestRunMs > SHORTEST_INFERRED_WAIT_MS;
    const startMs = stoodOpen ? endMs - longestRunMs : earliestMs;
    const isRunKnown = result !== null && (!stoodOpen || result.ranMs !== undefined);
    const ranMs = isRunKnown ? Math.min(result.ranMs ?? Infinity, endMs - startMs) : null;
    runs.push({ call, endedAtMs, result, startMs, endMs, ranMs });
  }
  return runs;
}

/**
 * The earliest time at which a call can have started to run. No agent starts a call until an earlier edit has finished,
 * or while it is asking for permission. A call that launches a subagent is the exception, and starts at once.
 */
function findEarliestStartMs(turn: Turn, call: EventOf<"call">, endMs: number, lastEditEndMs: number): number {
  let earliestMs = call.atMs;
  if (call.activity === "delegate") return earliestMs;
  if (lastEditEndMs <= endMs) earliestMs = Math.max(earliestMs, lastEditEndMs);
  for (const wait of turn.waits) {
    if (!wait.isSubagents && wait.endMs <= endMs) earliestMs = Math.max(earliestMs, wait.endMs);
  }
  return earliestMs;
}

function findTimeLimitMs(call: Call): number {
  return isInstant(call) ? INSTANT_MS : (call.timeoutMs ?? Infinity);
}

/** Whether a call only reads or writes a local file. A fetch or a script can take any time. */
function isInstant(call: Call): boolean {
  const { activity, tool } = call;
  const isFileActivity = activity === "edit" || activity === "read" || activity === "plan";
  return isFileActivity && !runsShellCommand(call) && !/fetch|url|exec/i.test(tool);
}

/** When the turn went on without a call that never returned. */
function findAbandonedAtMs({ events, endedAtMs }: Turn, calledAtMs: number): number {
  const next = events.find(
    (event) => event.atMs > calledAtMs && isStep(event) && event.kind !== "result" && event.kind !== "note",
  );
  return Math.max(calledAtMs, next?.atMs ?? endedAtMs);
}
