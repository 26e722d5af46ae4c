import { CsvError, parse } from "csv-parse/sync";
import type { Fields } from "../../core/fields.js";
import { Failure } from "../../platform/errors.js";
import { missingColumns, REQUIRED_COLUMNS } from "./columns.js";

export type Layout = { readonly delimiter: string; readonly headerLine: number };

/** A title, a date and a few empty rows may stand above the header. */
const LINES_TO_HEADER = 50;

/** Finds a table's header in the start of a file: the first line that some separator splits into the needed columns. */
export function layoutOf(
  head: string,
  required: readonly string[] = REQUIRED_COLUMNS,
  missingOf = missingColumns,
): Layout | undefined {
  if (/^\s*(?:\[\s*)?\{/.test(head)) return undefined;
  let nearMiss: string | undefined;
  for (const [index, line] of head.split(/\r\n|\r|\n/, LINES_TO_HEADER).entries()) {
    for (const delimiter of [",", ";", "\t", "|"]) {
      const missing = missingOf(line.split(delimiter));
      if (missing.length === 0) return { delimiter, headerLine: index + 1 };
      if (missing.length === 1)
        nearMiss ??= `line ${index + 1} looks like a table's header, but has no "${missing[0]}" column`;
    }
  }
  if (nearMiss) throw new Failure(`${nearMiss}. A table needs ${required.join(", ")}.`);
  return undefined;
}

/** Gives each row below the header as a record, with the line that it starts on. */
export function readRows(
  text: string,
  { delimiter, headerLine }: Layout,
  onRow: (row: Fields, line: number) => void,
): void {
  const lines = text.replace(/\r\n?/g, "\n");
  let start = 0;
  for (let line = 1; line < headerLine; line++) start = lines.indexOf("\n", start) + 1;
  let header: string[] | undefined;
  let nextLine = headerLine;
  const on_record = (cells: string[], info: { lines: number }): null => {
    const line = nextLine;
    nextLine = headerLine + info.lines;
    if (!header) header = cells;
    else if (cells.some((cell) => cell.trim() !== "")) {
      // Of two columns with one name, the first counts.
      onRow(Object.fromEntries(header.map((name, index) => [name, cells[index]]).reverse()), line);
    }
    return null;
  };
  const options = { delimiter, relax_column_count: true, relax_quotes: true, ltrim: true, on_record };
  try {
    parse(lines.slice(start), options);
  } catch (error) {
    throw error instanceof CsvError
      ? new Failure(`line ${nextLine} opens a quotation mark that is never closed`)
      : error;
  }
}
