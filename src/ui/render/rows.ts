import type { QueryRow } from "../../app/sql.js";
import { UNKNOWN } from "../words/figures.js";
import type { Column } from "./table.js";
import { noteHiddenRows, renderTable } from "./table.js";
import { toJson } from "./text.js";
import type { View } from "./view.js";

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

/** `{"rows": […]}`, laid out as `toJson` would. `JSON.stringify` cannot write an integer that is too large for a number. */
export function rowsToJson(rows: readonly QueryRow[]): string {
  const objects = rows.map((row) => {
    const members = Object.entries(row).map(
      ([name, value]) => `      ${toJson(name)}: ${typeof value === "bigint" ? value : toJson(value)}`,
    );
    return `    {\n${members.join(",\n")}\n    }`;
  });
  return rows.length === 0 ? toJson({ rows }) : `{\n  "rows": [\n${objects.join(",\n")}\n  ]\n}`;
}
