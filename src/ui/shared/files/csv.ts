/** Rows as CSV. */

import { stringify } from "csv-stringify/sync";
import type { QueryRow } from "../../../app/reports/sql.js";
import { printableLines } from "../../../core/printable.js";

const ROWS_PER_CHUNK = 1000;

/** Writes RFC 4180, a chunk at a time. A cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export async function* csvChunks(
  columns: readonly string[],
  rows: AsyncIterable<QueryRow> | Iterable<QueryRow>,
): AsyncGenerator<string> {
  const options = {
    record_delimiter: "windows",
    escape_formulas: true,
    quoted_match: "\n",
    cast: { string: printableLines, boolean: String },
  } as const;
  let chunk: unknown[][] = [[...columns]];
  for await (const row of rows) {
    chunk.push(columns.map((column) => row[column]));
    if (chunk.length < ROWS_PER_CHUNK) continue;
    yield stringify(chunk, options);
    chunk = [];
  }
  yield stringify(chunk, options);
}
