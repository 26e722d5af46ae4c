import { Calendar } from "../../core/time/calendar.js";
import { MINUTE_MS, parseDuration } from "../../core/time/durations.js";
import { isTimeZone, readTime } from "../../core/time/parse-time.js";

const AT_A_TIME =
  /(?:resets|try again at) (?:([a-z]{3,9} \d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?/i;

/**
 * When a message says that a usage limit ends: `resets 2pm (Europe/Madrid)`, `try again at Mar 5th, 2026 3:15 PM`,
 * `try again in 2 hours 5 minutes`. A clock time in no known zone is unknown.
 */
export function parseResetTime(message: string, atMs: number, agentZone?: string): number | undefined {
  const waitMs = parseDuration(/try again in ([\w. ]+?)\.?$/i.exec(message)?.[1] ?? "");
  if (waitMs !== null) return atMs + waitMs;
  const [found, day, year, hour, minute = "00", half, zone = agentZone] =
    AT_A_TIME.exec(message.replace(/\s/g, " ")) ?? [];
  if (!found || !zone || !isTimeZone(zone)) return undefined;
  const calendar = new Calendar(zone);
  const thisYear = calendar.local(atMs).getFullYear();
  const dates = day
    ? (year ? [year] : [thisYear, thisYear + 1]).map((one) => `${day} ${one}`)
    : [atMs, calendar.periodAt("day", atMs).endMs].map((ms) => calendar.label(ms, "yyyy-MM-dd"));
  // The message drops the seconds, so a reset in this very minute can seem past.
  return dates
    .map((date) => readTime(`${date} ${hour}:${minute} ${half}`, calendar))
    .flatMap((read) => (typeof read === "object" && read ? read.atMs : []))
    .find((resetMs) => resetMs > atMs - MINUTE_MS);
}
