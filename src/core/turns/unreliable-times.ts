/** Finds the turns whose length cannot be trusted: those with a wrong timestamp, and those with a long silence. */

import { type Call, type ChatEvent, isStep } from "../events.js";
import { HOUR_MS } from "../time/durations.js";
import { WORK_CAP_MS } from "../time/span.js";
import { overlap, type TimeRange } from "../time/time-range.js";
import type { Draft, Drafts } from "./drafts.js";
import type { Subagents } from "./subagents.js";
import { type ApprovalWait, pairCalls, runsShellCommand } from "./turn.js";

/**
 * A turn can overlap the next by this much with no clock being wrong, since a queued prompt has the time it was typed.
 */
const LONGEST_OVERLAP_MS = HOUR_MS;

/** A clock that is kept in sync is never set back by more than this. */
const LONGEST_STEP_BACK_MS = 5000;

/**
 * Flags each turn that has a wrong timestamp. The wrongly dated event gets its neighbour's time, so that it adds no
 * time.
 */
export function mendTimestamps(drafts: Drafts): Drafts {
  const turns: Draft[] = [];
  for (const [index, draft] of drafts.turns.entries()) {
    const previous = turns.at(-1);
    const next = drafts.turns[index + 1] ?? drafts.pending;
    const mended = mendFutureTimestamps(draft, previous, next?.startedAtMs ?? Infinity);
    turns.push(mendEarlyEnd(mended, previous));
  }
  return { ...drafts, turns };
}

/** Mends the events of a turn that are dated long after the start of the next turn. */
function mendFutureTimestamps(draft: Draft, previous: Draft | undefined, nextStartMs: number): Draft {
  const limitMs = nextStartMs + LONGEST_OVERLAP_MS;
  if (draft.lastStepAtMs <= limitMs) return draft;
  // If the next turn begins before the previous one did, the next turn's timestamp is the wrong one.
  if (nextStartMs < (previous?.startedAtMs ?? 0)) return draft;

  const firstRightMs = draft.events.find(({ atMs }) => atMs <= nextStartMs)?.atMs ?? nextStartMs;
  const startedAtMs = draft.startedAtMs > limitMs ? firstRightMs : draft.startedAtMs;
  const events: ChatEvent[] = [];
  let lastStepAtMs = startedAtMs;
  for (const event of draft.events) {
    if (event.atMs > limitMs) {
      events.push({ ...event, atMs: lastStepAtMs });
    } else {
      events.push(event);
      lastStepAtMs = Math.max(lastStepAtMs, event.atMs);
    }
  }
  return { ...draft, startedAtMs, lastStepAtMs, events, hasWrongTimestamp: true };
}

/**
 * Mends a last reply that is dated before the steps which led to it. The turn would otherwise seem to end at a step.
 */
function mendEarlyEnd(draft: Draft, previous: Draft | undefined): Draft {
  const last = draft.events.at(-1);
  if (last?.kind !== "reply" && last?.kind !== "end") return draft;
  if (last.atMs >= draft.lastStepAtMs - LONGEST_STEP_BACK_MS) return draft;

  // The reply is certainly misdated only if it falls before the previous turn's end. Otherwise the prompt's timestamp
  // may be the wrong one, so the turn is flagged but no time is changed.
  const isReplyWrong = last.atMs < (previous?.lastStepAtMs ?? draft.startedAtMs);
  const events = isReplyWrong ? draft.events.with(-1, { ...last, atMs: draft.lastStepAtMs }) : draft.events;
  return { ...draft, events, hasWrongTimestamp: true };
}

/** The longest that a subagent, or a slow kind of call with no timeout of its own, is believed to run. */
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
  return listGaps(draft, endedAtMs, subagents).some((gap) => isLongSilence(gap, running));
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
  const running: TimeRange[] = [];
  for (const { call, endedAtMs } of pairCalls(draft)) {
    if (endedAtMs === null) continue;
    running.push({ startMs: call.atMs, endMs: Math.min(endedAtMs, call.atMs + findLongestRunMs(call)) });
  }
  for (const { start, end } of draft.tasks) {
    if (start.task !== "subagent" || !end) continue;
    running.push({ startMs: start.atMs, endMs: Math.min(end.atMs, start.atMs + LONGEST_COMMAND_MS) });
  }
  return running;
}

function findLongestRunMs(call: Call): number {
  const isQuick = !runsShellCommand(call) && /^(?:read|search|plan|edit)$/.test(call.activity);
  return call.timeoutMs ?? (isQuick ? 0 : LONGEST_COMMAND_MS);
}

/**
 * Whether a gap is still longer than the default WorkCap after subtracting the longest call or subagent that ran in it.
 */
function isLongSilence(gap: TimeRange, running: readonly TimeRange[]): boolean {
  const gapMs = gap.endMs - gap.startMs;
  if (gapMs <= WORK_CAP_MS) return false;
  let explainedMs = 0;
  for (const range of running) {
    const { startMs, endMs } = overlap(range, gap);
    explainedMs = Math.max(explainedMs, endMs - startMs);
  }
  return gapMs - explainedMs > WORK_CAP_MS;
}
