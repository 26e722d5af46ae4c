import type { Calendar } from "../../core/calendar.js";
import { time } from "../../core/fields.js";
import { DAY_MS } from "../../core/format.js";
import { type DateOrder, readTime } from "../../core/typed-time.js";

/** A spreadsheet that has lost a cell's format shows its days since 1899-12-30. These are the years 2000 to 2100. */
const SERIAL_DAYS = { first: 36_526, last: 73_051, atEpoch: 25_569 };

/** A cell's time, or what is wrong with it. */
export function cellTime(typed: string, calendar: Calendar, order: DateOrder | undefined): number | string {
  if (/^\d[.,]\d{1,8}e\+\d+$/i.test(typed)) return "was rounded by a spreadsheet, and has lost its time";
  const number = numberOf(typed);
  if (number >= SERIAL_DAYS.first && number < SERIAL_DAYS.last && number % 1 !== 0) {
    return calendar.instant(new Date(Math.round(((number - SERIAL_DAYS.atEpoch) * DAY_MS) / 1000) * 1000));
  }
  // Seconds, then milliseconds, microseconds and nanoseconds. Only one of them gives a year that can be meant.
  const counted = [1000, 1, 1e-3, 1e-6].map((scale) => time(number * scale)).find(Boolean);
  if (counted) return counted;
  const read = readTime(typed, calendar, order);
  if (read === "ambiguous") return read;
  if (read && !read.hasClock) return "has no time of day";
  return time(read?.atMs) || "is not a time that nem can read";
}

/** NaN unless it is a number, with or without grouped thousands and a decimal comma. */
function numberOf(typed: string): number {
  const [, whole, , fraction = "0"] =
    /^(\d+|\d{1,3}(?:([,.'\u2019\s])\d{3})(?:\2\d{3})+)(?:[.,](\d+))?$/.exec(typed) ?? [];
  return whole
    ? Number(`${whole.replace(/\D/g, "")}.${fraction}`)
    : /^\d\.\d+e\+\d+$/i.test(typed)
      ? Number(typed)
      : Number.NaN;
}
