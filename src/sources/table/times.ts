import { time } from "../../core/fields.js";
import { readNumber } from "../../core/numbers.js";
import { Calendar } from "../../core/time/calendar.js";
import { DAY_MS } from "../../core/time/durations.js";
import { type DateOrder, inferDateOrder, readTime } from "../../core/time/parse-time.js";
import { Failure } from "../../platform/errors.js";
import { quoteCell } from "./row.js";

/** A spreadsheet that has lost a cell's format shows its days since 1899-12-30. These are the years 2000 to 2100. */
const SERIAL_DAYS = { first: 36_526, last: 73_051, atEpoch: 25_569 };

/** A cell's time, or what is wrong with it. */
export function readCellTime(typed: string, calendar: Calendar, order: DateOrder | undefined): number | string {
  if (/^\d(?:[.,]\d{1,8})?e\+?\d+$/i.test(typed)) return "was rounded by a spreadsheet, and has lost its time";
  // A number that either decimal mark can read has at most six digits, and so is no time by either.
  const number = readNumber(typed, ".") ?? Number.NaN;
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

/** No zone has this offset, so a cell that gives the same instant here has a zone of its own. */
const NO_ZONE = new Calendar("+00:01");

/** Whether a cell, which was read as `atMs`, is a local time that the clocks showed twice. */
export function isInRepeatedHour(
  typed: string,
  atMs: number,
  calendar: Calendar,
  order: DateOrder | undefined,
): boolean {
  const day = calendar.periodAt("day", atMs);
  const repeatedMs = day.endMs - day.startMs - DAY_MS;
  if (repeatedMs <= 0 || readCellTime(typed, NO_ZONE, order) === atMs) return false;
  return [atMs - repeatedMs, atMs + repeatedMs].some((otherMs) => calendar.label(otherMs) === calendar.label(atMs));
}

type Witness = { readonly where: string; readonly typed: string };

/** Whether a table has the day or the month first. Its last row may be the one that settles it. */
export class DateOrderDetector {
  private readonly first: Partial<Record<DateOrder | "ambiguous", Witness>> = {};

  observe(where: string, typed: string, isAmbiguous: boolean): void {
    const shows = isAmbiguous ? "ambiguous" : /^\d{4}-/.test(typed) ? undefined : inferDateOrder(typed);
    if (shows) this.first[shows] ??= { where, typed };
  }

  /** The order in which its ambiguous dates are to be read, if it has any. It throws unless the table shows one order. */
  needed(): DateOrder | undefined {
    const { "day-first": day, "month-first": month, ambiguous } = this.first;
    if (day && month) {
      throw new Failure(
        `${day.where} has the day first (${quoteCell(day.typed)}), and ${month.where} the month ` +
          `(${quoteCell(month.typed)}). Mend one, or choose with --date-order.`,
      );
    }
    if (ambiguous && !day && !month) {
      throw new Failure(
        `${ambiguous.where}: ${quoteCell(ambiguous.typed)} could be day-first or month-first. ` +
          "Import it with --date-order day-first or --date-order month-first.",
      );
    }
    return ambiguous && (day ? "day-first" : "month-first");
  }
}
