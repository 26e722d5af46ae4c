import { groupBy } from "../collections.js";
import { type ChatEvent, type EventData, type Guess, isModelOutput } from "../events.js";
import { findDoubtfulThousand } from "../numbers.js";
import { DAY_MS, parseDuration } from "../time/durations.js";
import type { Draft, Drafts } from "./drafts.js";
import type { Turn } from "./turn.js";

/** A guess above this is of something else than a turn. */
export const LONGEST_GUESS_MS = 7 * DAY_MS;

/** `ETA ~4m`, also in bold, after an emoji, with a colon or "about", as a range, or with more on its line. */
const GUESS =
  /^[^\p{L}\p{N}]*ETA[*_:\s]*(?:[~\u2248<]|about|around|under)?\s*(?:(\d+(?:\.\d+)?) *([a-z]*) *[-\u2013] *)?((?:\d+(?:\.\d+)? *(?:h(?:ou)?rs?|h|min(?:ute)?s?|m|sec(?:ond)?s?|s|days?|d) *){1,2})(?![a-z\d])/iu;

/** The guess that a reply begins with, if it does. Only its number is kept. */
export function parseReplyGuess(reply: string, model: string | undefined): EventData[] {
  const [said = "", least, ownUnit, most] = GUESS.exec(reply.slice(0, 80)) ?? [];
  if (most === undefined || findDoubtfulThousand(said)) return [];
  const mostMs = parseDuration(most);
  const leastMs = least === undefined ? mostMs : parseDuration(least + (ownUnit || most.replace(/^[\d. ]+/, "")));
  const leftMs = Math.round(Math.sqrt((leastMs ?? 0) * (mostMs ?? 0)));
  return leftMs > 0 && leftMs <= LONGEST_GUESS_MS ? [{ kind: "guess", leftMs, model }] : [];
}

/** Each turn's guesses, oldest first. A guess belongs to the turn that had last begun by then. */
export function findGuesses(
  { turns, pending }: Drafts,
  events: readonly ChatEvent[],
): ReadonlyMap<Draft | undefined, readonly Guess[]> {
  const begun = pending ? [...turns, pending] : turns;
  const guesses = events.filter((event) => event.kind === "guess").sort((a, b) => a.atMs - b.atMs);
  return groupBy(guesses, ({ atMs }) => begun.findLast(({ startedAtMs }) => startedAtMs <= atMs));
}

/** A guess at the head of a turn's last reply is stamped when that reply is complete, and so foretells nothing. */
export function isAheadOfEnd({ atMs }: Guess, { events, endedAtMs }: Turn): boolean {
  const last = events.findLast(isModelOutput);
  return atMs < endedAtMs && !(last?.kind === "reply" && last.atMs === atMs);
}
