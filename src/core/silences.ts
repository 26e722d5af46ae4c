import { isCommand, timedCalls } from "./calls.js";
import type { Call } from "./events.js";
import { isStep } from "./events.js";
import { HOUR_MS } from "./format.js";
import { WORK_CAP_MS } from "./span.js";
import type { Subagents } from "./subagents.js";
import type { TimeRange } from "./time-range.js";
import { overlap } from "./time-range.js";
import type { Conversation } from "./turns.js";

/** What a call with no limit of its own may take, if it is of a kind that can be slow. */
const LONGEST_COMMAND_MS = 2 * HOUR_MS;

/** Marks the turns that hold a gap above the default WorkCap, with nothing known to be running through it. */
export function markLongSilences({ turns, tasks }: Conversation, subagents: Subagents): void {
  const long = turns.filter(({ startedAtMs, endedAtMs }) => endedAtMs - startedAtMs > WORK_CAP_MS);
  const subagentTimesMs = long.length > 0 ? [...subagents.values()].flat().map(({ atMs }) => atMs) : [];
  for (const turn of long) {
    const { startedAtMs, endedAtMs, events } = turn;
    const running: TimeRange[] = [
      ...timedCalls(turn).map(({ call, endedAtMs }) => ({
        startMs: call.atMs,
        endMs: Math.min(endedAtMs ?? 0, call.atMs + longestMs(call)),
      })),
      ...tasks.flatMap(({ type, start, end, turn: own }) =>
        type === "subagent" && own === turn
          ? { startMs: start.atMs, endMs: Math.min(end?.atMs ?? 0, start.atMs + LONGEST_COMMAND_MS) }
          : [],
      ),
    ];
    const inside = [...events.filter(isStep).map(({ atMs }) => atMs), ...subagentTimesMs].filter(
      (atMs) => atMs > startedAtMs && atMs < endedAtMs,
    );
    const timesMs = [startedAtMs, ...inside.sort((a, b) => a - b), endedAtMs];
    turn.hasLongSilence ||=
      turn.waits.some(({ startMs, endMs }) => endMs - startMs > WORK_CAP_MS) ||
      timesMs.some(
        (startMs, index) => unexplainedMs({ startMs, endMs: timesMs[index + 1] ?? startMs }, running) > WORK_CAP_MS,
      );
  }
}

function longestMs(call: Call): number {
  const isQuick = !isCommand(call) && /^(?:read|search|plan|edit)$/.test(call.activity);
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
