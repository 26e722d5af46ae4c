/** Reads a table's times, however a person or a spreadsheet has written them. */

import { time } from "../../core/fields.js";
import { readNumber } from "../../core/numbers.js";
import { Calendar } from "../../core/time/calendar.js";
import { DAY_MS } from "../../core/time/durations.js";
import { type DateOrder, inferDateOrder, readTime } from "../../core/time/parse-time.js";
import { Failure } from "../../platform/errors.js";
import { type ExampleCell, quoteCell } from "./row.js";

/**
 * A spreadsheet that has lost a cell's date format shows the number of days since 1899-12-30. `first` to `last` cover
 * the years 2000 to 2100, and `atEpoch` is 1970-01-01.
 */
const SERIAL_DAYS = { first: 36_526, last: 73_051, atEpoch: 25_569 };

/** The milliseconds in each unit that a Unix time may have: seconds, milliseconds, microseconds and nanoseconds. */
const UNIX_UNITS_MS = [1000, 1, 1e-3, 1e-6];

/** A number such as `1.7E+12`. */
const SCIENTIFIC_NOTATION = /^\d(?:[.,]\d{1,8})?e\+?\d+$/i;

/**
 * No real time zone has this offset. So if a cell gives the same instant in this zone as in the table's zone, the cell
 * must state its own zone.
 */
const UNREAL_ZONE = new Calendar("+00:01");

/** Returns a cell's time in milliseconds, or else the end of a sentence that says what is wrong, or `"ambiguous"`. */
export function readCellTime(text: string, calendar: Calendar, order: DateOrder | undefined): number | string {
  if (SCIENTIFIC_NOTATION.test(text)) return "was rounded by a spreadsheet, and has lost its time";

  // The decimal mark does not matter: a number that either mark can read has at most six digits, and is no time.
  const number = readNumber(text, ".") ?? Number.NaN;
  const isSerialTime = number >= SERIAL_DAYS.first && number < SERIAL_DAYS.last && number % 1 !== 0;
  if (isSerialTime) {
    const localSeconds = Math.round(((number - SERIAL_DAYS.atEpoch) * DAY_MS) / 1000);
    return calendar.instant(new Date(localSeconds * 1000));
  }
  // Tries each unit. `time` returns 0 for an implausible year, so at most one unit gives a time.
  for (const unitMs of UNIX_UNITS_MS) {
    const atMs = time(number * unitMs);
    if (atMs) return atMs;
  }

  const read = readTime(text, calendar, order);
  if (read === "ambiguous") return read;
  if (read && !read.hasClock) return "has no time of day";
  return time(read?.atMs) || "is not a time that nem can read";
}

/** Whether a cell, which was read as `atMs`, is a local time that occurred twice because the clocks went back. */
export function isInRepeatedHour(
  text: string,
  atMs: number,
  calendar: Calendar,
  order: DateOrder | undefined,
): boolean {
  const day = calendar.periodAt("day", atMs);
  const repeatedMs = day.endMs - day.startMs - DAY_MS;
  if (repeatedMs <= 0) return false;
  const namesItsZone = readCellTime(text, UNREAL_ZONE, order) === atMs;
  if (namesItsZone) return false;
  const localTime = calendar.label(atMs);
  return calendar.label(atMs - repeatedMs) === localTime || calendar.label(atMs + repeatedMs) === localTime;
}

/** Works out whether a table's dates have the day or the month first. The deciding date may be in the last row. */
export class DateOrderDetector {
  /** The first cell of each kind. */
  private readonly first: Partial<Record<DateOrder | "ambiguous", ExampleCell>> = {};

  observe(where: string, text: string, isAmbiguous: boolean): void {
    if (isAmbiguous) {
      this.first.ambiguous ??= { where, text };
      return;
    }
    // An ISO date says nothing of how the table's other dates are written.
    if (/^\d{4}-/.test(text)) return;
    const order = inferDateOrder(text);
    if (order) this.first[order] ??= { where, text };
  }

  /**
   * The order in which the ambiguous dates are to be read, if there are any. Throws unless the table shows one order.
   */
  settle(): DateOrder | undefined {
    const { "day-first": day, "month-first": month, ambiguous } = this.first;
    if (day && month) {
      throw new Failure(
        `${day.where} has the day first (${quoteCell(day.text)}), and ${month.where} the month ` +
          `(${quoteCell(month.text)}). Mend one, or choose with --date-order.`,
      );
    }
    if (!ambiguous) return undefined;
    if (day) return "day-first";
    if (month) return "month-first";
    throw new Failure(
      `${ambiguous.where}: ${quoteCell(ambiguous.text)} could be day-first or month-first. ` +
        "Import it with --date-order day-first or --date-order month-first.",
    );
  }
}
