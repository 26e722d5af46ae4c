import type { Measure, SideComparison, SideSummary } from "../../app/compare/compare.js";
import { count } from "../../core/format.js";
import { COMPARISON_CAVEAT, MEASURE_LABELS, measureFigure } from "../words/comparison.js";
import { localTime, UNKNOWN } from "../words/figures.js";
import type { Column } from "./table.js";
import { table } from "./table.js";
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
    { head: "", cell: ({ turns, chats }) => `${count(turns, "turn")} in ${count(chats, "chat")}`, right: true },
    { head: "", cell: ({ first, last }) => (first ? `${day(first)} to ${day(last)}` : ""), fromWidth: 70 },
  ];
  const columns: Column<Measure>[] = [
    { head: "", cell: ({ name }) => MEASURE_LABELS[name] },
    { head: "A", cell: (measure) => measureFigure(measure.name, measure.a), right: true },
    { head: "B", cell: (measure) => measureFigure(measure.name, measure.b), right: true },
    { head: "B/A", cell: ({ ratio }) => (ratio === null ? UNKNOWN : `×${ratio.toFixed(2)}`), right: true },
    {
      head: "95% interval",
      cell: ({ low, high }) => (low === null || high === null ? UNKNOWN : `${low.toFixed(2)} to ${high.toFixed(2)}`),
      right: true,
    },
    {
      head: "B is",
      cell: ({ verdict }) => ({
        text: verdict,
        style: verdict === "slower" ? "red" : verdict === "faster" ? "green" : "dim",
      }),
    },
  ];
  return paragraphs(
    paint(terminal, "bold", wrap(label, terminal.width)),
    table(terminal, sideColumns, [a, b]),
    table(terminal, columns, measures),
    warnings.length > 0 &&
      warnings.map((warning) => paint(terminal, "yellow", wrap(warning, terminal.width))).join("\n"),
    remark(terminal, COMPARISON_CAVEAT),
  );
}
