import type { RunFigures, Runs } from "../../app/runs/runs.js";
import { count } from "../../core/format.js";
import { groupBy } from "../../core/group-by.js";
import { PROJECT_COLUMN, STARTED_COLUMN } from "../words/columns.js";
import { describeUnchecked, RUN_COLUMNS } from "../words/runs.js";
import { noteHiddenRows, renderTable, timeColumn } from "./table.js";
import { paint, paragraphs, remark, wrap } from "./text.js";
import type { View } from "./view.js";

export function renderRuns({ runs, coverage }: Runs, view: View): string | false {
  const { terminal, calendar, limit } = view;
  if (runs.length === 0)
    return !view.noHistory && wrap(`${view.label} · no run found. ${describeUnchecked(coverage)}`.trim(), terminal.width);
  const tally = [
    ...groupBy(runs, ({ verdict, checked }) => (verdict === "ok" && !checked ? "not checked" : verdict)),
  ].map(([name, own]) => `${own.length} ${name}`);
  const shown = runs.slice(0, limit);
  const rows = renderTable<RunFigures>(
    terminal,
    [
      timeColumn(STARTED_COLUMN, calendar, "MM-dd HH:mm"),
      { ...RUN_COLUMNS.name, shrinksTo: 18 },
      { ...PROJECT_COLUMN, shrinksTo: 7 },
      {
        head: "Chat",
        cell: ({ chat }) => ({ text: chat ? view.shortId(chat) : "", style: "dim" }),
        fromWidth: shown.some(({ name }) => name) ? 100 : 0,
      },
      RUN_COLUMNS.verdict,
      RUN_COLUMNS.took,
      RUN_COLUMNS.usual,
      RUN_COLUMNS.cost,
      RUN_COLUMNS.commits,
      { head: "Title", cell: ({ title }) => title ?? "", shrinksTo: 10, fromWidth: 110 },
    ],
    shown,
  );
  const hasStalls = runs.some(({ confidence, rerun }) => confidence && !rerun);
  return paragraphs(
    paint(terminal, "bold", wrap(`${view.label} · ${count(runs.length, "run")}: ${tally.join(", ")}`, terminal.width)),
    rows + noteHiddenRows(view, runs.length, "earlier run"),
    remark(
      terminal,
      [
        hasStalls && "`nem stalls` gives the evidence, and what to do.",
        describeUnchecked({ ...coverage, running: 0, unchecked: 0 }),
      ]
        .filter(Boolean)
        .join(" "),
    ),
  );
}
