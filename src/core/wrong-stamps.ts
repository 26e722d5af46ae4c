import type { ChatEvent } from "./events.js";
import type { Draft, Drafts } from "./turn-drafts.js";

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
