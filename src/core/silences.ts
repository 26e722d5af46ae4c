import { runsShellCommand, pairCalls } from "./calls.js";
import type { Call, ChatEvent } from "./events.js";
import { isStep } from "./events.js";
import { HOUR_MS } from "./format.js";
import { WORK_CAP_MS } from "./span.js";
import type { Subagents } from "./subagents.js";
import type { TimeRange } from "./time-range.js";
import { overlap } from "./time-range.js";
import type { Draft } from "./turn-drafts.js";
import type { ApprovalWait } from "./turns.js";

/** What a call with no limit of its own may take, if it is of a kind that can be slow. */
const LONGEST_COMMAND_MS = 2 * HOUR_MS;

/** Whether a turn holds a gap above the default WorkCap, with nothing known to be running through it. */
export function hasLongSilence(draft: Draft, endedAtMs: number, waits: readonly ApprovalWait[], subagents: Subagents): boolean {
  if (endedAtMs - draft.startedAtMs <= WORK_CAP_MS) return false;
  if (waits.some(({ startMs, endMs }) => endMs - startMs > WORK_CAP_MS)) return true;
  const running = listRunningTimes(draft);
  return listGaps(draft, endedAtMs, subagents).some((gap) => unexplainedMs(gap, running) > WORK_CAP_MS);
}

/** The stretches of a turn in which neither the agent nor a subagent took a step. */
function listGaps({ startedAtMs, events }: Draft, endedAtMs: number, subagents: Subagents): TimeRange[] {
  const isInside = ({ atMs }: ChatEvent): boolean => atMs > startedAtMs && atMs < endedAtMs;
  const steps = [events.filter(isStep), ...subagents.values()].flatMap((thread) => thread.filter(isInside));
  const timesMs = steps.map(({ atMs }) => atMs).sort((a, b) => a - b);
  return [startedAtMs, ...timesMs].map((startMs, index) => ({ startMs, endMs: timesMs[index] ?? endedAtMs }));
}

/** When the turn's calls and background subagents ran, each for no longer than it can take. */
function listRunningTimes(draft: Draft): TimeRange[] {
  const calls = pairCalls(draft).map(({ call, endedAtMs }) => ({
    startMs: call.atMs,
    endMs: Math.min(endedAtMs ?? 0, call.atMs + longestMs(call)),
  }));
  const subagents = draft.tasks
    .filter(({ start }) => start.task === "subagent")
    .map(({ start, end }) => ({
      startMs: start.atMs,
      endMs: Math.min(end?.atMs ?? 0, start.atMs + LONGEST_COMMAND_MS),
    }));
  return [...calls, ...subagents];
}

function longestMs(call: Call): number {
  const isQuick = !runsShellCommand(call) && /^(?:read|search|plan|edit)$/.test(call.activity);
  return call.timeoutMs ?? (isQuick ? 0 : LONGEST_COMMAND_MS);
}

function unexplainedMs(gap: TimeRange, running: readonly TimeRange[]): number {
  const lengthMs = gap.endMs - gap.startMs;
  if (lengthMs <= WORK_CAP_MS) return lengthMs;
  return (
    lengthMs -
    running.map((one) => overlap(one, gap)).reduce((most, { startMs, endMs }) => Math.max(most, endMs - startMs), 0)
  );
}
