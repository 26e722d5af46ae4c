import type { Calendar } from "./calendar.js";
import { MINUTE_MS } from "./durations.js";

export type DateOrder = "day-first" | "month-first";

export type TypedTime = { readonly atMs: number; readonly hasClock: boolean };

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/;
const CLOCK =
  /(?:t|,? +(?:at +)?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *(?:([ap])\.?m\.?)? *(z|utc|gmt)? *(?:([+-])(\d\d?):?(\d\d)?)?$/;
const YEAR_FIRST = /^(\d{4})([-/.]?)(\d\d?)\2(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3})[a-z]*\.?,?[ -](\d{4}|\d\d)$/;
const NAME_THEN_DAY = /^([a-z]{3})[a-z]*\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/;

/**
 * Reads a date, with or without a clock time, as people and spreadsheets write it. With no zone it is local.
 * chrono-node guesses where this must refuse (`03/04/2026`), and date-fns needs a pattern for each spelling.
 */
export function readTime(typed: string, calendar: Calendar, order?: DateOrder): TypedTime | "ambiguous" | null {
  const { date, clock } = split(typed);
  const parts = dateParts(date, order);
  if (parts === null || parts === "ambiguous") return parts;
  const [, hour = "0", minute = "0", second = "0", fraction = "0", half, utc, sign, zoneHours, zoneMinutes] =
    clock ?? [];
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return null;
  const [year, month, day] = parts;
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const ms = Math.floor(Number(`0.${fraction}`) * 1000 + 1e-6);
  const wall = new Date(
    Date.UTC(year < 100 ? 2000 + year : year, month - 1, day, hours, Number(minute), Number(second), ms),
  );
  if (wall.getUTCMonth() !== month - 1 || wall.getUTCDate() !== day) return null;
  const offsetMs = (sign === "-" ? -1 : 1) * (Number(zoneHours ?? 0) * 60 + Number(zoneMinutes ?? 0)) * MINUTE_MS;
  return { atMs: utc || sign ? wall.getTime() - offsetMs : calendar.instant(wall), hasClock: clock !== null };
}

/** The order that a date such as 25/03/2026 proves, if it proves one. */
export function inferDateOrder(typed: string): DateOrder | undefined {
  const [, first, , second] = YEAR_LAST.exec(split(typed).date) ?? [];
  if (Number(first) > 12 === Number(second) > 12) return undefined;
  return Number(first) > 12 ? "day-first" : "month-first";
}

function split(typed: string): { date: string; clock: RegExpExecArray | null } {
  const plain = typed.slice(0, 80).toLowerCase().replace(/\s+/g, " ").trim().replace(WEEKDAY, "");
  const clock = CLOCK.exec(plain);
  return { date: plain.slice(0, clock?.index), clock };
}

function dateParts(date: string, order: DateOrder | undefined): [number, number, number] | "ambiguous" | null {
  const month = (name = ""): number => MONTHS.indexOf(name) + 1;
  const yearFirst = YEAR_FIRST.exec(date);
  if (yearFirst && (yearFirst[2] || date.length === 8))
    return [Number(yearFirst[1]), Number(yearFirst[3]), Number(yearFirst[4])];
  const dayThenName = DAY_THEN_NAME.exec(date);
  if (dayThenName) return [Number(dayThenName[3]), month(dayThenName[2]), Number(dayThenName[1])];
  const nameThenDay = NAME_THEN_DAY.exec(date);
  if (nameThenDay) return [Number(nameThenDay[3]), month(nameThenDay[1]), Number(nameThenDay[2])];
  const yearLast = YEAR_LAST.exec(date);
  if (!yearLast) return null;
  const [first, second, year] = [Number(yearLast[1]), Number(yearLast[3]), Number(yearLast[4])];
  const settled = order ?? inferDateOrder(date) ?? (first === second || first > 12 ? "day-first" : undefined);
  if (!settled) return "ambiguous";
  return settled === "day-first" ? [year, second, first] : [year, first, second];
}

/** What a table's own times leave open. */
export type TimeHints = { readonly zone?: string; readonly dateOrder?: DateOrder };

export function isTimeZone(name: string): boolean {
  try {
    return /^[+-]\d\d:\d\d$/.test(name) || Boolean(new Intl.DateTimeFormat("en-US", { timeZone: name }));
  } catch {
    return false;
  }
}
