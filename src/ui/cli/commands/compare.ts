/** `nem compare`: is one model, version or period slower than another? */

import { compareReport, type SideComparison, type SideSummary } from "../../../app/reports/compare/compare.js";
import { localTime } from "../../shared/formatting.js";
import { COMPARISON_CAVEAT, MEASURE_COLUMNS, sideSize } from "../../shared/labels/comparison.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, present } from "../present.js";
import { type Column, renderTable } from "../terminal/table.js";
import { headline, paint, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

export default defineCommand(compareReport, {
  options: JSON_OPTION,
  examples: {
    "nem compare --by model --between opus-4-5 opus-4-6": "Is the new model slower?",
    "nem compare . --at 2026-03-09": "Has this project become slower since then?",
  },
  async run(context, args) {
    present(context, args, await compareReport.run(context, args), renderComparison);
  },
});

function renderComparison(
  { a, b, measures, warnings }: SideComparison,
  { terminal, calendar, label }: View,
): string | false {
  if (a.turns + b.turns === 0) return false;
  const formatDay = (at: string | null): string => localTime(calendar, at, "yyyy-MM-dd");
  const sideColumns: Column<SideSummary>[] = [
    { head: "", cell: (side) => (side === a ? "A" : "B") },
    { head: "", cell: ({ name }) => ({ text: name, style: "bold" }), shrinksTo: 12 },
    { head: "", cell: sideSize, right: true },
    { head: "", cell: ({ first, last }) => (first ? `${formatDay(first)} to ${formatDay(last)}` : ""), fromWidth: 70 },
  ];
  return paragraphs(
    headline(terminal, label),
    renderTable(terminal, sideColumns, [a, b]),
    renderTable(terminal, Object.values(MEASURE_COLUMNS), measures),
    warnings.length > 0 &&
      warnings.map((warning) => paint(terminal, "yellow", wrap(warning, terminal.width))).join("\n"),
    remark(terminal, COMPARISON_CAVEAT),
  );
}
