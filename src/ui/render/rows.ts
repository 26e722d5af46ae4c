import type { Row } from "../../app/export/tables.js";
import { UNKNOWN } from "../words/figures.js";
import type { Column } from "./table.js";
import { rest, table } from "./table.js";
import type { View } from "./view.js";

/** The rows of a user's query. Fractions have three digits, and a chat's id is never cut. */
export function renderRows(
  columns: readonly string[],
  rows: readonly Row[],
  view: Pick<View, "terminal" | "limit">,
): string {
  if (rows.length === 0) return "No rows.";
  const shown = rows.slice(0, view.limit);
  const textOf = (value: Row[string] = null): string =>
    typeof value === "number" && !Number.isInteger(value)
      ? String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(3)))
      : String(value ?? UNKNOWN);
  const layout = columns.map((head): Column<Row> => {
    const cell = (row: Row): string => textOf(row[head]) || " ";
    return shown.some((row) => typeof row[head] === "number")
      ? { head, cell, right: true }
      : { head, cell, shrinksTo: 36 };
  });
  return table(view.terminal, layout, shown) + rest(view, rows.length, "more row");
}
