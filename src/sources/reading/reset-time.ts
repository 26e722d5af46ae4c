/** Reads when a usage limit ends from the words of an agent's error message. */

import { Calendar } from "../../core/time/calendar.js";
import { MINUTE_MS, parseDuration } from "../../core/time/durations.js";
import { isTimeZone, readTime } from "../../core/time/parse-time.js";

const AFTER_A_WAIT = /try again in ([\w. ]+?)\.?$/i;
/** The groups are the day, year, hour, minute, am or pm, and zone. Only the hour and am or pm are always there. */
const AT_A_TIME =
  /(?:resets|try again at) (?:([a-z]{3,9} \d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?/i;

/**
 * Parses `resets 2pm (Europe/Madrid)`, `try again at Mar 5th, 2026 3:15 PM` or `try again in 2 hours 5 minutes`, in a
 * message that was written at `atMs`. A clock time gives undefined unless the message or `agentZone` gives its time
 * zone.
 */
export function parseResetTime(message: string, atMs: number, agentZone?: string): number | undefined {
  const waitMs = parseDuration(AFTER_A_WAIT.exec(message)?.[1] ?? "");
  if (waitMs !== null) return atMs + waitMs;

  const match = AT_A_TIME.exec(message.replace(/\s/g, " "));
  if (!match) return undefined;
  const [, day, year, hour, minute = "00", amOrPm, zone = agentZone] = match;
  if (!zone || !isTimeZone(zone)) return undefined;
  const calendar = new Calendar(zone);
  for (const date of listPossibleDates(day, year, atMs, calendar)) {
    const reset = readTime(`${date} ${hour}:${minute} ${amOrPm}`, calendar);
    // The message drops the seconds, so a reset in this very minute can seem past.
    if (typeof reset === "object" && reset && reset.atMs > atMs - MINUTE_MS) return reset.atMs;
  }
  return undefined;
}

/** A message with no day means today or tomorrow, and one with no year means this year or the next. */
function listPossibleDates(
  day: string | undefined,
  year: string | undefined,
  atMs: number,
  calendar: Calendar,
): string[] {
  if (!day) {
    const tomorrowMs = calendar.periodAt("day", atMs).endMs;
    return [calendar.label(atMs, "yyyy-MM-dd"), calendar.label(tomorrowMs, "yyyy-MM-dd")];
  }
  if (year) return [`${day} ${year}`];
  const thisYear = calendar.local(atMs).getFullYear();
  return [`${day} ${thisYear}`, `${day} ${thisYear + 1}`];
}
