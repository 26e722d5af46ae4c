import { stringify } from "csv-stringify/sync";
import type { TraceEvent } from "../../../app/reports/export-trace.js";
import type { QueryRow } from "../../../app/reports/sql.js";
import type { FlatRow } from "../../../app/scope/report.js";
import { printableLines } from "../../../core/printable.js";
import { toJson } from "../../cli/terminal/text.js";

type Rows<One = FlatRow> = AsyncIterable<One> | Iterable<One>;

const ROWS_PER_CHUNK = 1000;

/** RFC 4180. A cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export async function* csvChunks(columns: readonly string[], rows: Rows<QueryRow>): AsyncGenerator<string> {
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

/** The same rows as one JSON array. */
export function jsonChunks(columns: readonly string[], rows: Rows): AsyncGenerator<string> {
  return arrayChunks(rows, (row) => Object.fromEntries(columns.map((column) => [column, row[column] ?? null])));
}

export async function* traceChunks(events: AsyncIterable<TraceEvent>): AsyncGenerator<string> {
  yield '{"displayTimeUnit":"ms","traceEvents":';
  yield* arrayChunks(events, (event) => event);
  yield "}\n";
}

async function* arrayChunks<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  shown: (item: Item) => unknown,
): AsyncGenerator<string> {
  let separator = "";
  yield "[";
  for await (const item of items) {
    yield `${separator}\n${toJson(shown(item), 0)}`;
    separator = ",";
  }
  yield "\n]\n";
}
