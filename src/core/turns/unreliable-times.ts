import { type Call, type ChatEvent, isStep } from "../events.js";
import { HOUR_MS } from "../time/durations.js";
import { overlap, type TimeRange } from "../time/range.js";
import { WORK_CAP_MS } from "../time/span.js";
import type { Draft, Drafts } from "./drafts.js";
import type { Subagents } from "./subagents.js";
import { type ApprovalWait, pairCalls, runsShellCommand } from "./turn.js";

/** A turn can overlap the next by this much with no clock being wrong, since a queued prompt has the time it was typed. */
const LONGEST_OVERLAP_MS = 60 * 60_000;

/** A clock that is kept right goes back by less than this. */
const LONGEST_STEP_BACK_MS = 5000;

/** A turn with a wrong stamp has no known length. The stamp is moved to its neighbour, so that it counts no time. */
export function mendTimestamps(drafts: Drafts): Drafts {
  const turns: Draft[] = [];
  for (const [index, draft] of drafts.turns.entries()) {
    const previous = turns.at(-1);
    const next = drafts.turns[index + 1] ?? drafts.pending;
    const mended = withFutureStampsMended(draft, previous, next?.startedAtMs ?? Infinity);
    turns.push(withPastEndMended(mended, previous));
  }
  return { ...drafts, turns };
}

/** Mends what is stamped long after the start of the next turn. */
function withFutureStampsMended(draft: Draft, previous: Draft | undefined, nextStartMs: number): Draft {
  const limitMs = nextStartMs + LONGEST_OVERLAP_MS;
  if (draft.lastStepAtMs <= limitMs) return draft;
  // If the next turn begins before the previous one did, its own stamp is the wrong one.
  if (nextStartMs < (previous?.startedAtMs ?? 0)) return draft;

  const firstRightMs = draft.events.find(({ atMs }) => atMs <= nextStartMs)?.atMs ?? nextStartMs;
  const startedAtMs = draft.startedAtMs > limitMs ? firstRightMs : draft.startedAtMs;
  const events: ChatEvent[] = [];
  let lastStepAtMs = startedAtMs;
  for (const event of draft.events) {
    const isWrong = event.atMs > limitMs;
    if (!isWrong) lastStepAtMs = Math.max(lastStepAtMs, event.atMs);
    events.push(isWrong ? { ...event, atMs: lastStepAtMs } : event);
  }
  return { ...draft, startedAtMs, lastStepAtMs, events, hasWrongStamp: true };
}

/** Mends a last reply that is stamped before the steps which led to it. The turn would seem to end at those. */
function withPastEndMended(draft: Draft, previous: Draft | undefined): Draft {
  const last = draft.events.at(-1);
  if (last?.kind !== "reply" && last?.kind !== "end") return draft;
  if (last.atMs >= draft.lastStepAtMs - LONGEST_STEP_BACK_MS) return draft;

  // Unless the reply falls before the previous turn's end, it may be the prompt whose stamp is wrong.
  const isReplyWrong = last.atMs < (previous?.lastStepAtMs ?? draft.startedAtMs);
  const events = isReplyWrong ? draft.events.with(-1, { ...last, atMs: draft.lastStepAtMs }) : draft.events;
  return { ...draft, events, hasWrongStamp: true };
}

/** What a call with no limit of its own may take, if it is of a kind that can be slow. */
const LONGEST_COMMAND_MS = 2 * HOUR_MS;

/** Whether a turn holds a gap above the default WorkCap, with nothing known to be running through it. */
export function hasLongSilence(
  draft: Draft,
  endedAtMs: number,
  waits: readonly ApprovalWait[],
  subagents: Subagents,
): boolean {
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
