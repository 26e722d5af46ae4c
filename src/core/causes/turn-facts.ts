import type { Chat } from "../chat.js";
import type { Annotation, ChatEvent, EventOf } from "../events.js";
import { isStep } from "../events.js";
import { MINUTE_MS } from "../format.js";
import { groupBy } from "../group-by.js";
import { TABLE_THREAD } from "../threads.js";
import type { TimeRange } from "../time-range.js";
import type { BackgroundTask, Turn } from "../turns.js";
import type { CallRun } from "./call-runs.js";
import { listCallRuns } from "./call-runs.js";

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
    const isOpaque = chat.primaryThread === TABLE_THREAD || Boolean(turn.opener.untimedCalls);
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
