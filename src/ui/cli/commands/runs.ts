import { type RunFigures, type Runs, runsReport } from "../../../app/runs/runs.js";
import { groupBy } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { PROJECT_COLUMN, STARTED_COLUMN } from "../../shared/columns.js";
import { describeUnchecked, RUN_COLUMNS } from "../../shared/labels/runs.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { noteHiddenRows, renderTable, timeColumn } from "../terminal/table.js";
import { paint, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

export default defineCommand(runsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: { "nem runs --since 1d": "Last night", "nem runs api --retire nightly": "That job is over" },
  async run(context, args) {
    const [limit, answer] = [readLimit(args) ?? 20, await runsReport.run(context, args)];
    for (const project of answer.data.retired_in ?? [])
      context.note(printable(`nem no longer expects runs of ${args.retire} in ${project}.`));
    if (args.retire === undefined || args.json) present(context, args, answer, renderRuns, limit);
  },
});

export function renderRuns({ runs, coverage }: Runs, view: View): string | false {
  const { terminal, calendar, limit } = view;
  if (runs.length === 0)
    return (
      !view.noHistory && wrap(`${view.label} · no run found. ${describeUnchecked(coverage)}`.trim(), terminal.width)
    );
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
