/** `nem estimate`: how long until the user is needed. Its sentences are in `shared/labels/estimate.ts`. */

import { estimateReport } from "../../../app/forecasts/estimate/estimate.js";
import type { Comparable, Estimate } from "../../../app/forecasts/estimate/result.js";
import { localTime, turnLength } from "../../shared/formatting.js";
import { estimateSentence, evidenceSentence, roughChance } from "../../shared/labels/estimate.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, present } from "../present.js";
import type { Column } from "../terminal/table.js";
import { renderTable } from "../terminal/table.js";
import { headline, paragraphs, remark, wrap } from "../terminal/text.js";
import type { View } from "../terminal/view.js";

export default defineCommand(estimateReport, {
  options: JSON_OPTION,
  examples: {
    'nem estimate --prompt "fix the failing test"': "Before you ask",
    "nem estimate 3f2a9c1e": "That chat's running turn",
    "nem estimate api --unit chat": "A whole task in that project",
  },
  run: async (context, args) => present(context, args, await estimateReport.run(context, args), renderEstimate),
});

const MOST_CHANCES_SHOWN = 4;

function renderEstimate(estimate: Estimate, view: View): string {
  const { terminal } = view;
  const lines = [headline(terminal, estimateSentence(estimate))];
  if (estimate.p50_s === null) return lines.join("\n");
  // A chance close to 0 or 1 tells the user nothing.
  const chances = estimate.chances
    .filter(({ chance }) => chance >= 0.05 && chance < 0.97)
    .slice(0, MOST_CHANCES_SHOWN)
    .map(({ within_s, chance }) => `${roughChance(chance)} in ${turnLength(within_s)}`);
  if (chances.length > 0) lines.push(wrap(`Chance that you are needed: ${chances.join(", ")}.`, terminal.width));
  return paragraphs(
    lines.join("\n"),
    estimate.comparables.length > 0 && renderComparables(estimate, view),
    remark(terminal, evidenceSentence(estimate)),
  );
}

function renderComparables({ about, comparables }: Estimate, view: View): string {
  const columns: Column<Comparable>[] = [
    { head: "Comparable", cell: ({ started_at }) => localTime(view.calendar, started_at) },
    { head: "Took", cell: ({ duration_s }) => turnLength(duration_s), right: true },
    {
      head: about === "pr" ? "PR" : "Chat",
      cell: ({ chat }) => ({ text: view.shortId(chat), style: "dim" }),
      shrinksTo: 14,
    },
    { head: "Project", cell: ({ project }) => project, shrinksTo: 8 },
    { head: "Title", cell: ({ title }) => title ?? "", shrinksTo: 10 },
  ];
  return renderTable(view.terminal, columns, comparables);
}
