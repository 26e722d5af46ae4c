import { type DateOrder, inferDateOrder } from "../../core/typed-time.js";
import { Failure } from "../../platform/errors.js";
import { quoteCell } from "./row.js";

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
