import type { Conversation } from "./turns.js";

/** A turn can overlap the next by this much with no clock being wrong, since a queued prompt has the time it was typed. */
const LONGEST_OVERLAP_MS = 60 * 60_000;

/** A clock that is kept right goes back by less than this. */
const LONGEST_STEP_BACK_MS = 5000;

/** A turn with a wrong stamp has no known length. The stamp is moved to its neighbour, so that it counts no time. */
export function mendWrongStamps(conversation: Conversation): void {
  mendFutureStamps(conversation);
  mendPastEnds(conversation);
}

/** What is stamped long after the start of the next turn. */
function mendFutureStamps({ turns, pending }: Conversation): void {
  for (const [index, turn] of turns.entries()) {
    const nextMs = (turns[index + 1] ?? pending)?.startedAtMs ?? Infinity;
    const limitMs = nextMs + LONGEST_OVERLAP_MS;
    // If the next turn begins before the last did, its own stamp is the wrong one.
    if (turn.endedAtMs <= limitMs || nextMs < (turns[index - 1]?.startedAtMs ?? 0)) continue;
    turn.hasWrongStamp = true;
    if (turn.startedAtMs > limitMs) turn.startedAtMs = turn.events.find(({ atMs }) => atMs <= nextMs)?.atMs ?? nextMs;
    turn.endedAtMs = turn.startedAtMs;
    for (const [place, event] of turn.events.entries()) {
      if (event.atMs > limitMs) turn.events[place] = { ...event, atMs: turn.endedAtMs };
      else turn.endedAtMs = Math.max(turn.endedAtMs, event.atMs);
    }
  }
}

/** A last reply that is stamped before the steps which led to it. The turn would seem to end at those. */
function mendPastEnds({ turns }: Conversation): void {
  for (const [index, turn] of turns.entries()) {
    const last = turn.events.at(-1);
    if ((last?.kind !== "reply" && last?.kind !== "end") || last.atMs >= turn.endedAtMs - LONGEST_STEP_BACK_MS)
      continue;
    turn.hasWrongStamp = true;
    // Otherwise it may be the prompt whose stamp is wrong.
    if (last.atMs < (turns[index - 1]?.endedAtMs ?? turn.startedAtMs))
      turn.events[turn.events.length - 1] = { ...last, atMs: turn.endedAtMs };
  }
}
