/**
 * Works out whether a number such as `1.200` in a table means 1.2 or 1200. The deciding number may be in the last row.
 */

import { type DecimalMark, inferDecimalMark, isPlainNumber, readNumber } from "../../core/numbers.js";
import { Failure } from "../../platform/errors.js";
import { type ExampleCell, quoteCell } from "./row.js";

export class DecimalMarkDetector {
  /**
   * The first example of each kind of cell: one that proves a decimal point, one that proves a decimal comma, and an
   * ambiguous one. `doubtful` is an ambiguous number that cannot be assumed to be a program's output with a decimal
   * point.
   */
  private readonly first: Partial<Record<DecimalMark | "ambiguous" | "doubtful", ExampleCell>> = {};

  /**
   * Takes note of one cell. `delimiter` is what separates the table's cells. JSON has none, and gets the default, since
   * it writes numbers as a comma-separated file does.
   */
  observe(where: string, text: string, delimiter = ","): void {
    const shown = inferDecimalMark(text);
    if (!shown) return;
    this.first[shown] ??= { where, text };
    // Spreadsheets that write decimal commas use another delimiter. So in a comma-separated file, a number that a
    // program could have printed, such as `12.345`, is taken to have decimals. `1.200` is still doubtful, since a
    // program would print `1.2`.
    if (shown === "ambiguous" && !(delimiter === "," && isPlainNumber(text))) this.first.doubtful ??= { where, text };
  }

  /**
   * The decimal mark with which to read the ambiguous numbers. Throws if there are any, and the other numbers show both
   * marks, or show neither while one number is `doubtful`.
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
