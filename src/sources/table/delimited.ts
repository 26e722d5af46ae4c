import { parse } from "csv-parse/sync";
import type { Fields } from "../../core/fields.js";
import { sum } from "../../core/statistics.js";
import { Failure } from "../../platform/errors.js";
import { describeBytes, LONGEST_LINE_BYTES } from "../../platform/limits.js";
import { listMissingColumns, REQUIRED_COLUMNS } from "./row.js";

export type Layout = { readonly delimiter: string; readonly headerLine: number };

/** The key under which a row tells how its line was split. No heading can clash with it. */
export const SPLIT = Symbol("split");

type Split = {
  readonly delimiter: string;
  /** The row has more cells than the header, as when a number holds the delimiter and is not quoted. */
  readonly hasSurplus: boolean;
};

/** A table's row by its headings. One that came from JSON was not split. */
export type TableRecord = Fields & { readonly [SPLIT]?: Split };

/** A title, a date and a few empty rows may stand above the header. */
const LINES_TO_HEADER = 50;

/** Finds a table's header in the start of a file: the first line that some separator splits into the needed columns. */
export function findLayout(
  head: string,
  required: readonly string[] = REQUIRED_COLUMNS,
  missingOf = listMissingColumns,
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

/** With these, the only error is a quotation mark that is still open at the end. */
const LENIENT = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  skip_records_with_error: true,
};

/** Takes a table's text in pieces, and gives each row below the header as a record, with the line that it starts on. */
export class RowReader {
  private header: string[] | undefined;
  private waiting = "";
  /** The line on which `waiting` starts. */
  private line = 1;
  /** A quoted cell can run over many pieces. It is tried again only when there is twice as much of it. */
  private enough = 0;

  constructor(
    private readonly layout: Layout,
    private readonly onRow: (row: TableRecord, line: number) => void,
  ) {}

  push(text: string): void {
    this.waiting += text;
    if (this.waiting.length < this.enough) return;
    // A carriage return at the very end may be half of a line's end.
    this.read(Math.max(this.waiting.lastIndexOf("\n"), this.waiting.slice(0, -1).lastIndexOf("\r")) + 1);
    this.enough = Math.min(2 * this.waiting.length, LONGEST_LINE_BYTES + 1);
    if (this.waiting.length > LONGEST_LINE_BYTES)
      throw new Failure(
        `the row on line ${this.line} is over the limit of ${describeBytes(LONGEST_LINE_BYTES)}, or opens a quotation mark that is never closed`,
      );
  }

  finish(text = ""): void {
    this.waiting += text;
    this.read(this.waiting.length);
    if (this.waiting) throw new Failure(`line ${this.line} opens a quotation mark that is never closed`);
  }

  /** Reads the rows that are complete in this much of what waits. */
  private read(length: number): void {
    const { delimiter, headerLine } = this.layout;
    const lines = this.waiting.slice(0, length).replace(/\r\n?/g, "\n");
    const title = lines.split("\n", Math.max(0, headerLine - this.line)).map((line) => line.length + 1);
    if (sum(title) > lines.length) return;
    const [rows, firstLine] = [lines.slice(sum(title)), this.line + title.length];
    const errors: unknown[] = [];
    const on_skip = (error: unknown): undefined => void errors.push(error);
    this.line = firstLine;
    // The parser can tell each row's line, but then takes twice as long.
    for (const cells of parse(rows, { ...LENIENT, delimiter, on_skip })) {
      this.take(cells);
      this.line += cells.join().split("\n").length;
    }
    const unread = errors.length > 0 ? rows.split("\n").slice(this.line - firstLine) : [];
    this.waiting = unread.join("\n") + this.waiting.slice(length);
  }

  private take(cells: string[]): void {
    if (!this.header) this.header = cells;
    else if (cells.some((cell) => cell.trim() !== "")) {
      const named = this.header.findLastIndex((heading) => heading.trim() !== "") + 1;
      const hasSurplus = cells.slice(named).some((cell) => cell.trim() !== "");
      const row: Record<string, string | undefined> & TableRecord = {
        [SPLIT]: { delimiter: this.layout.delimiter, hasSurplus },
      };
      // Of two columns with one name, the first counts.
      for (const [index, name] of this.header.entries()) if (!Object.hasOwn(row, name)) row[name] = cells[index];
      this.onRow(row, this.line);
    }
  }
}
