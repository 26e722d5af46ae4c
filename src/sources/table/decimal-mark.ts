import { type DecimalMark, inferDecimalMark, isPlainNumber, readNumber } from "../../core/numbers.js";
import { Failure } from "../../platform/errors.js";
import { quoteCell } from "./row.js";

type Witness = { readonly where: string; readonly typed: string };

/** Whether a table's `1.200` has decimals or a grouped thousand. Its last row may be the one that settles it. */
export class DecimalMarkDetector {
  /** `doubtful` is an ambiguous number that cannot be put down to a program which writes decimal points. */
  private readonly first: Partial<Record<DecimalMark | "ambiguous" | "doubtful", Witness>> = {};

  /** Where decimals have commas, spreadsheets separate cells by something else. JSON has no separator. */
  observe(where: string, typed: string, separator = ","): void {
    const shows = inferDecimalMark(typed);
    if (shows) this.first[shows] ??= { where, typed };
    if (shows === "ambiguous" && !(separator === "," && isPlainNumber(typed))) this.first.doubtful ??= { where, typed };
  }

  /** The mark by which its ambiguous numbers are to be read. It throws if it has any, and does not settle them. */
  settle(): DecimalMark {
    const { ".": point, ",": comma, ambiguous, doubtful } = this.first;
    if (!ambiguous) return ".";
    if (point && comma)
      throw unsettled(
        ambiguous,
        `${point.where} has ${quoteCell(point.typed)} and ${comma.where} ${quoteCell(comma.typed)}`,
      );
    if (!point && !comma && doubtful) throw unsettled(doubtful, "no other number in the file shows which");
    return comma ? "," : ".";
  }
}

function unsettled({ where, typed }: Witness, cause: string): Failure {
  const digits = typed.normalize("NFKC");
  const thousands = digits.replace(/\D/, "");
  const decimals = digits.replace(",", ".");
  return new Failure(
    `${where}: ${quoteCell(typed)} could be ${thousands} or ${readNumber(decimals, ".")}, as ${cause}. ` +
      `Write it as ${thousands} or as ${decimals}0.`,
  );
}
