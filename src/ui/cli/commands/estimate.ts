import { estimateReport } from "../../../app/forecasts/estimate/estimate.js";
import type { Comparable, Estimate } from "../../../app/forecasts/estimate/result.js";
import { localTime, turnLength } from "../../shared/figures.js";
import { estimateSentence, evidenceSentence, roughChance } from "../../shared/labels/estimate.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, present } from "../present.js";
import { renderTable } from "../terminal/table.js";
import { paint, paragraphs, remark, wrap } from "../terminal/text.js";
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

export function renderEstimate(estimate: Estimate, view: View): string {
  const { terminal } = view;
  const answer = paint(terminal, "bold", wrap(estimateSentence(estimate), terminal.width));
  if (estimate.p50_s === null) return answer;
  const chances = estimate.chances
    .filter(({ chance }) => chance >= 0.05 && chance < 0.97)
    .map(({ within_s, chance }) => `${roughChance(chance)} in ${turnLength(within_s)}`);
  const comparables = renderTable<Comparable>(
    terminal,
    [
      { head: "Comparable", cell: ({ started_at }) => localTime(view.calendar, started_at) },
      { head: "Took", cell: ({ duration_s }) => turnLength(duration_s), right: true },
      {
        head: estimate.about === "pr" ? "PR" : "Chat",
        cell: ({ chat }) => ({ text: view.shortId(chat), style: "dim" }),
        shrinksTo: 14,
      },
      { head: "Project", cell: ({ project }) => project, shrinksTo: 8 },
      { head: "Title", cell: ({ title }) => title ?? "", shrinksTo: 10 },
    ],
    estimate.comparables,
  );
  return paragraphs(
    answer +
      (chances.length > 0
        ? `\n${wrap(`Chance that you are needed: ${chances.slice(0, 4).join(", ")}.`, terminal.width)}`
        : ""),
    estimate.comparables.length > 0 && comparables,
    remark(terminal, evidenceSentence(estimate)),
  );
}
