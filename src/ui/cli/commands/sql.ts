/** `nem sql`: runs the user's SQL query on the store, and prints the rows. */

import { type QueryRow, sqlQuery } from "../../../app/reports/sql.js";
import { UsageError } from "../../../platform/errors.js";
import { csvChunks } from "../../shared/files/csv.js";
import { queryRowsToJson } from "../../shared/files/json.js";
import { UNKNOWN } from "../../shared/formatting.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION, LIST_OPTIONS, readLimit } from "../present.js";
import { type Column, noteHiddenRows, renderTable } from "../terminal/table.js";
import type { View } from "../terminal/view.js";

const DEFAULT_ROWS = 100;

export default defineCommand(sqlQuery, {
  options: {
    csv: { flag: true, describe: "Print CSV" },
    out: { describe: "Write CSV, or JSON, to this file" },
    ...JSON_OPTION,
    ...LIST_OPTIONS,
  },
  examples: { 'nem sql "select project, sum(active_s) / 3600 as hours from nem_chats group by 1"': "Hours by project" },
  async run(context, args) {
    if (args.csv && args.json) throw new UsageError("--csv cannot be combined with --json");
    const limit = readLimit(args) ?? DEFAULT_ROWS;

    const write = await openOutput(context, args.out);
    const { columns, rows } = await sqlQuery.run(context, args);
    if (args.demo) context.note(DEMO_LABEL);
    if (args.json) await write([`${queryRowsToJson(rows)}\n`]);
    else if (args.csv || args.out !== undefined) await write(csvChunks(columns, rows));
    else context.print(renderRows(columns, rows, { terminal: context.terminal(), limit }));
  },
});

/** A column of text shrinks no further than the length of a UUID, so that a chat's id is never cut. */
const UUID_LENGTH = 36;

function renderRows(
  columns: readonly string[],
  rows: readonly QueryRow[],
  view: Pick<View, "terminal" | "limit">,
): string {
  if (rows.length === 0) return "No rows.";
  const shown = rows.slice(0, view.limit);
  const layout = columns.map((head): Column<QueryRow> => {
    // An empty cell gets a space, since `renderTable` leaves out a column whose cells are all empty.
    const cell = (row: QueryRow): string => formatValue(row[head]) || " ";
    const hasNumbers = shown.some((row) => typeof row[head] === "number" || typeof row[head] === "bigint");
    return hasNumbers ? { head, cell, right: true } : { head, cell, shrinksTo: UUID_LENGTH };
  });
  return renderTable(view.terminal, layout, shown) + noteHiddenRows(view, rows.length, "more row");
}

/**
 * Formats a cell. A non-integer is rounded to three decimal places or, if it is below 1, to three significant digits.
 */
function formatValue(value: QueryRow[string] | undefined): string {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? UNKNOWN);
  const rounded = Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(3);
  return String(Number(rounded));
}
