import { type QueryRow, sqlQuery } from "../../../app/reports/sql.js";
import { UsageError } from "../../../platform/errors.js";
import { UNKNOWN } from "../../shared/figures.js";
import { csvChunks } from "../../shared/files/csv.js";
import { queryRowsToJson } from "../../shared/files/json.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION, LIST_OPTIONS, readLimit } from "../present.js";
import { type Column, noteHiddenRows, renderTable } from "../terminal/table.js";
import type { View } from "../terminal/view.js";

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
    const [limit, write] = [readLimit(args) ?? 100, await openOutput(context, args.out)];
    const { columns, rows } = await sqlQuery.run(context, args);
    if (args.demo) context.note(DEMO_LABEL);
    if (args.json) await write([`${queryRowsToJson(rows)}\n`]);
    else if (args.csv || args.out !== undefined) await write(csvChunks(columns, rows));
    else context.print(renderRows(columns, rows, { terminal: context.terminal(), limit }));
  },
});

/** The rows of a user's query. Fractions have three digits, and a chat's id is never cut. */
export function renderRows(
  columns: readonly string[],
  rows: readonly QueryRow[],
  view: Pick<View, "terminal" | "limit">,
): string {
  if (rows.length === 0) return "No rows.";
  const shown = rows.slice(0, view.limit);
  const textOf = (value: QueryRow[string] = null): string =>
    typeof value === "number" && !Number.isInteger(value)
      ? String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(3)))
      : String(value ?? UNKNOWN);
  const layout = columns.map((head): Column<QueryRow> => {
    const cell = (row: QueryRow): string => textOf(row[head]) || " ";
    return shown.some((row) => typeof row[head] === "number" || typeof row[head] === "bigint")
      ? { head, cell, right: true }
      : { head, cell, shrinksTo: 36 };
  });
  return renderTable(view.terminal, layout, shown) + noteHiddenRows(view, rows.length, "more row");
}
