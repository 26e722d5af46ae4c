/**
 * Works out whether a table's `1.200` has decimals or a grouped thousand. The last row may be the one that settles it.
 */

import { type DecimalMark, inferDecimalMark, isPlainNumber, readNumber } from "../../core/numbers.js";
import { Failure } from "../../platform/errors.js";
import { type ExampleCell, quoteCell } from "./row.js";

export class DecimalMarkDetector {
  /**
   * The first cell of each kind. `doubtful` is an ambiguous number that need not be a program's, with a decimal point.
   */
  private readonly first: Partial<Record<DecimalMark | "ambiguous" | "doubtful", ExampleCell>> = {};

  /**
   * `delimiter` is what separates the table's cells. JSON has none, and writes its numbers as a file with commas does.
   */
  observe(where: string, text: string, delimiter = ","): void {
    const shown = inferDecimalMark(text);
    if (!shown) return;
    this.first[shown] ??= { where, text };
    // Where decimals have commas, spreadsheets separate cells by something else. So between commas, `1.200` has
    // decimals.
    if (shown === "ambiguous" && !(delimiter === "," && isPlainNumber(text))) this.first.doubtful ??= { where, text };
  }

  /**
   * The mark by which the ambiguous numbers are to be read. Throws if there are some, and the others do not settle
   * them.
   */
  settle(): DecimalMark {
    const { ".": point, ",": comma, ambiguous, doubtful } = this.first;
    if (!ambiguous) return ".";
    if (point && comma) {
      const conflict = `${point.where} has ${quoteCell(point.text)} and ${comma.where} ${quoteCell(comma.text)}`;
      throw createAmbiguityError(ambiguous, conflict);
    }
    if (!point && !comma && doubtful) throw createAmbiguityError(doubtful, "no other number in the file shows which");
    return comma ? "," : ".";
  }
}

function createAmbiguityError({ where, text }: ExampleCell, cause: string): Failure {
  const digits = text.normalize("NFKC");
  const asThousands = digits.replace(/\D/, "");
  const asDecimals = digits.replace(",", ".");
  return new Failure(
    `${where}: ${quoteCell(text)} could be ${asThousands} or ${readNumber(asDecimals, ".")}, as ${cause}. ` +
      `Write it as ${asThousands} or as ${asDecimals}0.`,
  );
}
