/** Splits CSV and its relatives into records, as the text arrives. */

import { parse } from "csv-parse/sync";
import type { Fields } from "../../core/fields.js";
import { sum } from "../../core/statistics.js";
import { Failure } from "../../platform/errors.js";
import { describeBytes, LONGEST_LINE_BYTES } from "../../platform/limits.js";
import { listMissingColumns, REQUIRED_COLUMNS } from "./row.js";

type Layout = { readonly delimiter: string; readonly headerLine: number };

/**
 * The key under which a record stores how its line was split. It is a symbol, so that it cannot clash with a heading.
 */
export const SPLIT = Symbol("split");

type Split = {
  readonly delimiter: string;
  /** The row has more cells than the header, as when a number holds the delimiter and is not quoted. */
  readonly hasSurplus: boolean;
};

/** A table's row, by its headings. A row that came from JSON has no `SPLIT`. */
export type TableRecord = Fields & { readonly [SPLIT]?: Split };

const DELIMITERS = [",", ";", "\t", "|"];

/** The header is looked for in this many lines, since a title, a date and a few empty rows may come before it. */
const LINES_TO_HEADER = 50;

/**
 * Options for csv-parse. They tolerate every error except a quotation mark that is still open at the end of the text.
 */
const LENIENT = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  skip_records_with_error: true,
};

/**
 * Finds a table's header in the `head` of a file: the first line that some delimiter splits into the required columns.
 * If there is no such line, throws if some line lacks just one column, and otherwise returns undefined.
 */
export function findLayout(
  head: string,
  required: readonly string[] = REQUIRED_COLUMNS,
  listMissing = listMissingColumns,
): Layout | undefined {
  const isJson = /^\s*(?:\[\s*)?\{/.test(head);
  if (isJson) return undefined;
  let nearMiss: string | undefined;
  for (const [index, line] of head.split(/\r\n|\r|\n/, LINES_TO_HEADER).entries()) {
    for (const delimiter of DELIMITERS) {
      const missing = listMissing(line.split(delimiter));
      if (missing.length === 0) return { delimiter, headerLine: index + 1 };
      if (missing.length === 1) {
        nearMiss ??= `line ${index + 1} looks like a table's header, but has no "${missing[0]}" column`;
      }
    }
  }
  if (nearMiss) throw new Failure(`${nearMiss}. A table needs ${required.join(", ")}.`);
  return undefined;
}

/** Takes a table's text in pieces, and gives each row below the header as a record, with the line that it starts on. */
export class RowReader {
  private header: string[] | undefined;
  /** The text that has not given rows yet. */
  private pending = "";
  /** The line on which `pending` starts. */
  private line = 1;
  /**
   * `pending` is not parsed again until it reaches this length, twice what was left after the last attempt. A quoted
   * cell that spans many chunks then takes linear time, not quadratic.
   */
  private retryLength = 0;

  constructor(
    private readonly layout: Layout,
    private readonly onRow: (row: TableRecord, line: number) => void,
  ) {}

  push(text: string): void {
    this.pending += text;
    if (this.pending.length < this.retryLength) return;
    const lastLineFeed = this.pending.lastIndexOf("\n");
    // A carriage return at the very end may be the first half of CRLF, so it ends no line yet.
    const lastReturn = this.pending.slice(0, -1).lastIndexOf("\r");
    this.readRows(Math.max(lastLineFeed, lastReturn) + 1);

    this.retryLength = Math.min(2 * this.pending.length, LONGEST_LINE_BYTES + 1);
    if (this.pending.length > LONGEST_LINE_BYTES) {
      throw new Failure(
        `the row on line ${this.line} is over the limit of ${describeBytes(LONGEST_LINE_BYTES)}, ` +
          "or opens a quotation mark that is never closed",
      );
    }
  }

  finish(text = ""): void {
    this.pending += text;
    this.readRows(this.pending.length);
    if (this.pending) throw new Failure(`line ${this.line} opens a quotation mark that is never closed`);
  }

  /** Reads the complete rows in the first `length` characters of `pending`, and takes them out of it. */
  private readRows(length: number): void {
    const { delimiter, headerLine } = this.layout;
    const text = this.pending.slice(0, length).replace(/\r\n?/g, "\n");
    const linesAboveHeader = text.split("\n", Math.max(0, headerLine - this.line));
    const headerOffset = sum(linesAboveHeader.map((line) => line.length + 1));
    if (headerOffset > text.length) return;

    const rowsText = text.slice(headerOffset);
    this.line += linesAboveHeader.length;
    const firstLine = this.line;
    let hasOpenQuote = false;
    const onSkip = (): undefined => {
      hasOpenQuote = true;
    };
    for (const cells of parse(rowsText, { ...LENIENT, delimiter, on_skip: onSkip })) {
      this.takeRow(cells);
      // The lines are counted here, since the parser takes twice as long if it is asked for each row's line.
      this.line += cells.join().split("\n").length;
    }
    const unreadLines = hasOpenQuote ? rowsText.split("\n").slice(this.line - firstLine) : [];
    this.pending = unreadLines.join("\n") + this.pending.slice(length);
  }

  private takeRow(cells: string[]): void {
    if (!this.header) {
      this.header = cells;
      return;
    }
    if (!cells.some(hasText)) return;

    const namedColumnCount = this.header.findLastIndex(hasText) + 1;
    const hasSurplus = cells.slice(namedColumnCount).some(hasText);
    const row: Record<string, string | undefined> & TableRecord = {
      [SPLIT]: { delimiter: this.layout.delimiter, hasSurplus },
    };
    for (const [index, heading] of this.header.entries()) {
      // Of two columns with one heading, the first counts.
      if (!Object.hasOwn(row, heading)) row[heading] = cells[index];
    }
    this.onRow(row, this.line);
  }
}

function hasText(cell: string): boolean {
  return cell.trim() !== "";
}
