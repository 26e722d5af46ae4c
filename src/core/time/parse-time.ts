/** Reads dates and clock times as people and spreadsheets write them. */

import type { Calendar } from "./calendar.js";
import { MINUTE_MS } from "./durations.js";

export type DateOrder = "day-first" | "month-first";

/** The settings that resolve a table's ambiguous times: the time zone, and the order of day and month. */
export type TimeHints = { readonly zone?: string; readonly dateOrder?: DateOrder };

type TypedTime = { readonly atMs: number; readonly hasClock: boolean };

type DateParts = { readonly year: number; readonly month: number; readonly day: number };

type ClockParts = {
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly millisecond: number;
  /** The offset from UTC, if the text gives one. */
  readonly offsetMs?: number;
};

const MIDNIGHT: ClockParts = { hour: 0, minute: 0, second: 0, millisecond: 0 };

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/;
/** A clock time at the end of a text: `t14:05:09.250z`, `, at 2:05 pm`, ` 14:05 +01:00`. */
const CLOCK =
  /(?:t|,? +(?:at +)?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(?:([ap])\.?m\.?)? *(z|utc|gmt)? *(?:([+-])(\d\d?):?(\d\d)?)?$/;
/** `2026-03-09`, `20260309`. */
const YEAR_FIRST = /^(\d{4})([-/.]?)(\d\d?)\2(\d\d?)$/;
/** `09/03/2026`, `3.9.26`. */
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
/** `9th march 2026`, `09-mar-26`. */
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3})[a-z]*\.?,?[ -](\d{4}|\d\d)$/;
/** `march 9, 2026`. */
const NAME_THEN_DAY = /^([a-z]{3})[a-z]*\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/;

/**
 * Reads a date, with or without a clock time. A time with no zone is local.
 *
 * No library is used: chrono-node guesses at an ambiguous date such as `03/04/2026`, which must be refused, and
 * date-fns needs a pattern for each spelling.
 */
export function readTime(typed: string, calendar: Calendar, order?: DateOrder): TypedTime | "ambiguous" | null {
  const { dateText, clockMatch } = splitOffClock(typed);
  const date = readDate(dateText, order);
  if (date === null || date === "ambiguous") return date;
  const clock = clockMatch ? readClock(clockMatch) : MIDNIGHT;
  if (clock === null) return null;

  const year = date.year < 100 ? 2000 + date.year : date.year;
  const wall = new Date(
    Date.UTC(year, date.month - 1, date.day, clock.hour, clock.minute, clock.second, clock.millisecond),
  );
  // `Date` rolls a day that does not exist, such as 30 February, over into the next month.
  if (wall.getUTCMonth() !== date.month - 1 || wall.getUTCDate() !== date.day) return null;
  const atMs = clock.offsetMs === undefined ? calendar.instant(wall) : wall.getTime() - clock.offsetMs;
  return { atMs, hasClock: clockMatch !== null };
}

/** The order of day and month, if the date allows only one, as 25/03/2026 does. */
export function inferDateOrder(typed: string): DateOrder | undefined {
  const [, first, , second] = YEAR_LAST.exec(splitOffClock(typed).dateText) ?? [];
  const firstMustBeDay = Number(first) > 12;
  const secondMustBeDay = Number(second) > 12;
  if (firstMustBeDay === secondMustBeDay) return undefined;
  return firstMustBeDay ? "day-first" : "month-first";
}

function splitOffClock(typed: string): { dateText: string; clockMatch: RegExpExecArray | null } {
  const plain = typed.slice(0, 80).toLowerCase().replace(/\s+/g, " ").trim().replace(WEEKDAY, "");
  const clockMatch = CLOCK.exec(plain);
  return { dateText: plain.slice(0, clockMatch?.index), clockMatch };
}

function readClock(match: RegExpExecArray): ClockParts | null {
  const [, hourText, minuteText, secondText = "0", fraction = "0", amOrPm, utc, sign, zoneHours, zoneMinutes] = match;
  let hour = Number(hourText);
  const minute = Number(minuteText);
  const second = Number(secondText);
  if (hour > (amOrPm ? 12 : 23) || minute > 59 || second > 59) return null;
  if (amOrPm) hour = (hour % 12) + (amOrPm === "p" ? 12 : 0);
  // Floating-point error can put the product just below a whole number. Adding 1e-6 keeps it from losing a millisecond.
  const millisecond = Math.floor(Number(`0.${fraction}`) * 1000 + 1e-6);
  if (!utc && !sign) return { hour, minute, second, millisecond };

  const zoneMs = (Number(zoneHours ?? 0) * 60 + Number(zoneMinutes ?? 0)) * MINUTE_MS;
  return { hour, minute, second, millisecond, offsetMs: sign === "-" ? -zoneMs : zoneMs };
}

function readDate(text: string, order: DateOrder | undefined): DateParts | "ambiguous" | null {
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst) {
    const [, year, separator, month, day] = yearFirst;
    if (separator || text.length === 8) return { year: Number(year), month: Number(month), day: Number(day) };
  }
  const dayThenName = DAY_THEN_NAME.exec(text);
  if (dayThenName) {
    const [, day, monthName = "", year] = dayThenName;
    return { year: Number(year), month: MONTHS.indexOf(monthName) + 1, day: Number(day) };
  }
  const nameThenDay = NAME_THEN_DAY.exec(text);
  if (nameThenDay) {
    const [, monthName = "", day, year] = nameThenDay;
    return { year: Number(year), month: MONTHS.indexOf(monthName) + 1, day: Number(day) };
  }
  return readYearLastDate(text, order);
}

function readYearLastDate(text: string, order: DateOrder | undefined): DateParts | "ambiguous" | null {
  const match = YEAR_LAST.exec(text);
  if (!match) return null;
  const first = Number(match[1]);
  const second = Number(match[3]);
  const year = Number(match[4]);
  const knownOrder = order ?? inferDateOrder(text);
  if (knownOrder === "month-first") return { year, month: first, day: second };
  // The order makes no difference if the two numbers are equal, or if neither can be a month.
  if (knownOrder === "day-first" || first === second || first > 12) return { year, month: second, day: first };
  return "ambiguous";
}

/** Whether a name is an IANA time zone, or an offset such as `+05:30`. */
export function isTimeZone(name: string): boolean {
  if (/^[+-]\d\d:\d\d$/.test(name)) return true;
  try {
    return Boolean(new Intl.DateTimeFormat("en-US", { timeZone: name }));
  } catch {
    // `Intl` refuses an unknown zone by throwing, which is the answer that was asked for.
    return false;
  }
}
