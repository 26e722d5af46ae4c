/** `nem runs`: a table of every unattended run, and how it ended. */

import { type RunFigures, type Runs, runsReport } from "../../../app/runs/runs.js";
import { groupBy } from "../../../core/collections.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { PROJECT_COLUMN, STARTED_COLUMN } from "../../shared/columns.js";
import { describeUnchecked, RUN_COLUMNS } from "../../shared/labels/runs.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { noteHiddenRows, renderTable, timeColumn } from "../terminal/table.js";
import { headline, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

const DEFAULT_ROWS = 20;

export default defineCommand(runsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: { "nem runs --since 1d": "Last night", "nem runs api --retire nightly": "That job is over" },
  async run(context, args) {
    const limit = readLimit(args) ?? DEFAULT_ROWS;
    const answer = await runsReport.run(context, args);
    for (const project of answer.data.retired_in ?? []) {
      context.note(printable(`nem no longer expects runs of ${args.retire} in ${project}.`));
    }
    if (args.retire === undefined || args.json) present(context, args, answer, renderRuns, limit);
  },
});

function renderRuns({ runs, coverage }: Runs, view: View): string | false {
  const { terminal } = view;
  if (runs.length === 0) {
    if (view.noHistory) return false;
    return wrap(`${view.label} · no run found. ${describeUnchecked(coverage)}`.trim(), terminal.width);
  }
  const hasStalls = runs.some(({ confidence, rerun }) => confidence && !rerun);
  const remarks = [
    hasStalls && "`nem stalls` gives the evidence, and what to do.",
    // These two counts are zeroed to keep them out of the remark: the table already marks running and unchecked runs.
    describeUnchecked({ ...coverage, running: 0, unchecked: 0 }),
  ];
  return paragraphs(
    headline(terminal, `${view.label} · ${count(runs.length, "run")}: ${tallyVerdicts(runs)}`),
    renderRunTable(runs.slice(0, view.limit), view) + noteHiddenRows(view, runs.length, "earlier run"),
    remark(terminal, remarks.filter(Boolean).join(" ")),
  );
}

/** Counts the runs by verdict, as in `3 ok, 1 killed`. */
function tallyVerdicts(runs: readonly RunFigures[]): string {
  const byVerdict = groupBy(runs, ({ verdict, checked }) => (verdict === "ok" && !checked ? "not checked" : verdict));
  return [...byVerdict].map(([verdict, group]) => `${group.length} ${verdict}`).join(", ");
}

function renderRunTable(runs: readonly RunFigures[], view: View): string {
  const hasNames = runs.some(({ name }) => name);
  return renderTable<RunFigures>(
    view.terminal,
    [
      timeColumn(STARTED_COLUMN, view.calendar, "MM-dd HH:mm"),
      { ...RUN_COLUMNS.name, shrinksTo: 18 },
      { ...PROJECT_COLUMN, shrinksTo: 7 },
      {
        head: "Chat",
        cell: ({ chat }) => ({ text: chat ? view.shortId(chat) : "", style: "dim" }),
        // A narrow terminal has no room for both the Name and the Chat column, and the name is more useful.
        fromWidth: hasNames ? 100 : 0,
      },
      RUN_COLUMNS.verdict,
      RUN_COLUMNS.took,
      RUN_COLUMNS.usual,
      RUN_COLUMNS.cost,
      RUN_COLUMNS.commits,
      { head: "Title", cell: ({ title }) => title ?? "", shrinksTo: 10, fromWidth: 110 },
    ],
    runs,
  );
}
