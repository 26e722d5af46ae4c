/** An agent's own guesses at the time that it still needs: reading one from a reply, and giving each to its turn. */

import { groupBy } from "../collections.js";
import { type ChatEvent, type EventData, type Guess, isModelOutput } from "../events.js";
import { findDoubtfulThousand } from "../numbers.js";
import { DAY_MS, parseDuration } from "../time/durations.js";
import type { Draft, Drafts } from "./drafts.js";
import type { Turn } from "./turn.js";

/** A longer guess cannot be about one turn, and is ignored. */
export const LONGEST_GUESS_MS = 7 * DAY_MS;

/**
 * Matches a guess such as `ETA ~4m` at the start of a reply. It may be in bold, follow an emoji, have a colon or
 * "about", be a range, or have more text after it. The groups are a range's lower number, that number's own unit, and
 * the final duration.
 */
const GUESS =
  /^[^\p{L}\p{N}]*ETA[*_:\s]*(?:[~\u2248<]|about|around|under)?\s*(?:(\d+(?:\.\d+)?) *([a-z]*) *[-\u2013] *)?((?:\d+(?:\.\d+)? *(?:h(?:ou)?rs?|h|min(?:ute)?s?|m|sec(?:ond)?s?|s|days?|d) *){1,2})(?![a-z\d])/iu;

/** The event for the guess that a reply begins with, or no event. A range counts as its geometric mean. */
export function parseReplyGuess(reply: string, model: string | undefined): EventData[] {
  const [matched = "", lowerNumber, lowerUnit, upper] = GUESS.exec(reply.slice(0, 80)) ?? [];
  if (upper === undefined || findDoubtfulThousand(matched)) return [];
  const upperMs = parseDuration(upper);
  let lowerMs = upperMs;
  if (lowerNumber !== undefined) {
    // In `3-5m`, the lower number takes the unit of the upper.
    const unit = lowerUnit || upper.replace(/^[\d. ]+/, "");
    lowerMs = parseDuration(lowerNumber + unit);
  }
  if (lowerMs === null || upperMs === null) return [];
  const leftMs = Math.round(Math.sqrt(lowerMs * upperMs));
  return leftMs > 0 && leftMs <= LONGEST_GUESS_MS ? [{ kind: "guess", leftMs, model }] : [];
}

/** Each turn's guesses, oldest first. A guess belongs to the last turn that had begun when it was made. */
export function findGuesses(
  { turns, pending }: Drafts,
  events: readonly ChatEvent[],
): ReadonlyMap<Draft | undefined, readonly Guess[]> {
  const begun = pending ? [...turns, pending] : turns;
  const guesses = events.filter((event) => event.kind === "guess").sort((a, b) => a.atMs - b.atMs);
  return groupBy(guesses, ({ atMs }) => begun.findLast(({ startedAtMs }) => startedAtMs <= atMs));
}

/**
 * Whether a guess was made before its turn's end. A guess in the turn's final reply does not count, because it is dated
 * when that reply was complete.
 */
export function isAheadOfEnd({ atMs }: Guess, { events, endedAtMs }: Turn): boolean {
  const last = events.findLast(isModelOutput);
  return atMs < endedAtMs && !(last?.kind === "reply" && last.atMs === atMs);
}
