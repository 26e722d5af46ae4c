import type { Chat } from "../chat.js";
import { groupBy } from "../collections.js";
import { type Annotation, type Call, type ChatEvent, type EventOf, isStep } from "../events.js";
import { threadTraits } from "../thread-traits.js";
import { MINUTE_MS } from "../time/durations.js";
import type { TimeRange } from "../time/range.js";
import { type BackgroundTask, pairCalls, runsShellCommand, type TimedCall, type Turn } from "../turns/turn.js";

/** All that shows where one turn's time went. */
export type TurnFacts = {
  readonly turn: Turn;
  /** Nothing tells the time of the model from that of the tools. */
  readonly isOpaque: boolean;
  /** In time order, from the opener on. */
  readonly steps: readonly ChatEvent[];
  readonly calls: readonly CallRun[];
  /** Up to the next turn's start, so a Stop hook is among them. */
  readonly annotations: readonly Annotation[];
  readonly overheads: readonly Overhead[];
  /** The background subagents that it launched, each for as long as it is known to have worked. */
  readonly delegated: readonly (TimeRange & { readonly task: BackgroundTask })[];
};

export type Overhead = TimeRange & Pick<EventOf<"spent">, "on" | "hook">;

/** An overhead of no stated length is taken to be no longer than this. */
const LONGEST_OVERHEAD_MS = 10 * MINUTE_MS;

export function collectTurnFacts(chat: Chat): TurnFacts[] {
  const tasksOf = groupBy(
    chat.tasks.filter(({ type }) => type === "subagent"),
    ({ turn }) => turn,
  );
  let used = 0;
  return chat.turns.map((turn, index) => {
    const [from, nextMs] = [used, chat.turns[index + 1]?.startedAtMs ?? Infinity];
    while ((chat.annotations[used]?.atMs ?? Infinity) < nextMs) used++;
    const annotations = chat.annotations.slice(from, used);
    const steps = [turn.opener, ...turn.events.filter(isStep)].sort((a, b) => a.atMs - b.atMs);
    const delegated = (tasksOf.get(turn) ?? []).map((task) => ({
      task,
      startMs: task.start.atMs,
      endMs: task.end?.atMs ?? chat.subagentWork.get(task.start.ref)?.at(-1)?.atMs ?? task.start.atMs,
    }));
    const isOpaque = !threadTraits(chat.primaryThread).showsCauses || Boolean(turn.opener.untimedCalls);
    return {
      turn,
      isOpaque,
      steps,
      calls: listCallRuns(turn),
      annotations,
      overheads: overheadsOf(steps, annotations),
      delegated,
    };
  });
}

function overheadsOf(steps: readonly ChatEvent[], annotations: readonly Annotation[]): Overhead[] {
  const overheads: Overhead[] = [];
  for (const one of annotations) {
    if (one.kind !== "spent") continue;
    const { on, hook, atMs, forMs } = one;
    // A compaction's summary is stamped just before its boundary.
    const isBefore = (step: ChatEvent): boolean => step.atMs < atMs && step.kind !== "note";
    const lengthMs = forMs ?? atMs - (steps.findLast(isBefore)?.atMs ?? 0);
    if (forMs !== undefined || lengthMs <= LONGEST_OVERHEAD_MS)
      overheads.push({ on, hook, startMs: atMs - lengthMs, endMs: atMs });
  }
  for (const [index, step] of steps.entries()) {
    const backOffMs = step.kind === "note" ? step.retryInMs : step.kind === "error" ? 0 : undefined;
    if (backOffMs === undefined) continue;
    const [beforeMs, afterMs] = [steps[index - 1]?.atMs ?? step.atMs, steps[index + 1]?.atMs ?? Infinity];
    const startMs = step.atMs - beforeMs > 2 * LONGEST_OVERHEAD_MS ? step.atMs : beforeMs;
    const isAtLimit = step.kind === "error" && step.limit && afterMs < Infinity;
    overheads.push({ on: "retries", startMs, endMs: isAtLimit ? afterMs : Math.min(afterMs, step.atMs + backOffMs) });
  }
  return overheads;
}

/** Tells the time in which a call ran from the time in which it only stood open. */

/** Less than this can be the client's own work, or a slow disk. */
export const SHORTEST_INFERRED_WAIT_MS = 10_000;
const INSTANT_MS = 1000;

export type CallRun = TimedCall & {
  /** It cannot have been running before this. */
  readonly startMs: number;
  /** Its result or, with none, the step at which the turn went on without it. */
  readonly endMs: number;
  /** Null if it has no result, or if all that is known is that it kept to its time limit. */
  readonly ranMs: number | null;
};

export function listCallRuns(turn: Turn): CallRun[] {
  if (turn.opener.untimedCalls) return [];
  let editedUntilMs = 0;
  return pairCalls(turn).map(({ call, endedAtMs, result }) => {
    const endMs = endedAtMs ?? abandonedAtMs(turn, call.atMs);
    let freeAtMs = call.atMs;
    if (call.activity !== "delegate") {
      // No agent runs a call beside an earlier edit, or while it asks for permission.
      if (editedUntilMs <= endMs) freeAtMs = Math.max(freeAtMs, editedUntilMs);
      for (const wait of turn.waits)
        if (!wait.isSubagents && wait.endMs <= endMs) freeAtMs = Math.max(freeAtMs, wait.endMs);
    }
    if (call.activity === "edit" && isInstant(call)) editedUntilMs = endMs;
    const longestMs = result?.ranMs ?? (isInstant(call) ? INSTANT_MS : (call.timeoutMs ?? Infinity));
    const overran = endMs - freeAtMs - longestMs > SHORTEST_INFERRED_WAIT_MS;
    const startMs = overran ? endMs - longestMs : freeAtMs;
    const isKnown = result !== null && (!overran || result.ranMs !== undefined);
    return {
      call,
      endedAtMs,
      result,
      startMs,
      endMs,
      ranMs: isKnown ? Math.min(result.ranMs ?? Infinity, endMs - startMs) : null,
    };
  });
}

/** It reads or writes a local file. A fetch and a script can take any time. */
function isInstant(call: Call): boolean {
  const { activity, tool } = call;
  return (
    (activity === "edit" || activity === "read" || activity === "plan") &&
    !runsShellCommand(call) &&
    !/fetch|url|exec/i.test(tool)
  );
}

function abandonedAtMs({ events, endedAtMs }: Turn, calledAtMs: number): number {
  const next = events.find(
    (event) => event.atMs > calledAtMs && isStep(event) && event.kind !== "result" && event.kind !== "note",
  );
  return Math.max(calledAtMs, next?.atMs ?? endedAtMs);
}
