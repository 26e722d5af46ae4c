import type { Conversation } from "./turns.js";

/** A turn can overlap the next by this much with no clock being wrong, since a queued prompt has the time it was typed. */
const LONGEST_OVERLAP_MS = 60 * 60_000;

/** What is stamped long after the start of the next turn has a wrong stamp, and is moved to its neighbour. */
export function mendFutureStamps({ turns, pending }: Conversation): void {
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
