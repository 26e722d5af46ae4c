import type { SideComparison, SideSummary } from "../../app/compare/compare.js";
import { COMPARISON_CAVEAT, MEASURE_COLUMNS, sideSize } from "../words/comparison.js";
import { localTime } from "../words/figures.js";
import type { Column } from "./table.js";
import { renderTable } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderComparison(
  { a, b, measures, warnings }: SideComparison,
  { terminal, calendar, label }: View,
): string | false {
  if (a.turns + b.turns === 0) return false;
  const day = (at: string | null): string => localTime(calendar, at, "yyyy-MM-dd");
  const sideColumns: Column<SideSummary>[] = [
    { head: "", cell: (side) => (side === a ? "A" : "B") },
    { head: "", cell: ({ name }) => ({ text: name, style: "bold" }), shrinksTo: 12 },
    { head: "", cell: sideSize, right: true },
    { head: "", cell: ({ first, last }) => (first ? `${day(first)} to ${day(last)}` : ""), fromWidth: 70 },
  ];
  return paragraphs(
    paint(terminal, "bold", wrap(label, terminal.width)),
    renderTable(terminal, sideColumns, [a, b]),
    renderTable(terminal, Object.values(MEASURE_COLUMNS), measures),
    warnings.length > 0 &&
      warnings.map((warning) => paint(terminal, "yellow", wrap(warning, terminal.width))).join("\n"),
    remark(terminal, COMPARISON_CAVEAT),
  );
}
