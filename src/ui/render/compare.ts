import type { Measure, MeasureName, SideComparison, SideSummary } from "../../app/compare/compare.js";
import { count } from "../../core/format.js";
import { localTime, turnLength, UNKNOWN } from "./figures.js";
import type { Column } from "./table.js";
import { table } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

const LABELS: Readonly<Record<MeasureName, string>> = {
  turn_p50_s: "Typical turn",
  step_p50_s: "Typical reply",
  tokens_per_s: "Tokens a second",
  calls_per_turn: "Calls for each turn",
};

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
    { head: "", cell: ({ name }) => LABELS[name] },
    { head: "A", cell: (measure) => figure(measure.name, measure.a), right: true },
    { head: "B", cell: (measure) => figure(measure.name, measure.b), right: true },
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
    remark(
      terminal,
      "A turn's length mostly reflects what was asked. Judge a model by its replies and its tokens a second.",
    ),
  );
}

function figure(name: MeasureName, value: number | null): string {
  if (value === null) return UNKNOWN;
  return name === "turn_p50_s" ? turnLength(value) : `${value.toFixed(1)}${name === "step_p50_s" ? "s" : ""}`;
}
