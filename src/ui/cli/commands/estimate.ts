import { estimateReport } from "../../../app/forecasts/estimate/estimate.js";
import type { Comparable, Estimate } from "../../../app/forecasts/estimate/result.js";
import { groupBy } from "../../../core/collections.js";
import { percent } from "../../../core/numbers.js";
import { format, formatWindow } from "../../../core/time/durations.js";
import { localTime, roughLength, turnLength } from "../../shared/figures.js";
import { MISHAP_PHRASES } from "../../shared/labels/board.js";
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

const SUBJECTS: Readonly<Record<Estimate["about"], string>> = {
  turn: "A turn",
  "running-turn": "The running turn",
  "next-turn": "This chat's next turn",
  queue: "The whole queue",
  "running-chats": "Until a running chat needs you",
  pr: "A pull request, in active time",
  phase: "From entering that phase",
  chat: "A whole task, in active time",
};

function roughChance(chance: number): string {
  return chance < 0.05 ? "under 5%" : chance > 0.975 ? "over 95%" : percent(Math.round(chance * 20) / 20);
}

/** A forecast of the next turn must not suggest that the last one ended well. */
function warnOfMishaps({ about, mishaps }: Estimate): string {
  const isOfOneChat = about === "next-turn" || about === "queue";
  return [...groupBy(mishaps, (mishap) => mishap)]
    .map(([mishap, { length }]) => {
      const news = MISHAP_PHRASES[mishap];
      if (length > 1) return `${length} chats ${news.replace("has", "have")}. `;
      return `${isOfOneChat ? "This" : "One"} chat ${news}. `;
    })
    .join("");
}

/** The whole answer in a sentence or two. */
export function estimateSentence(estimate: Estimate): string {
  const { about, p10_s, p50_s, p90_s, elapsed_s, silent_s, basis, chance, within_s } = estimate;
  const lead = estimate.needs_input ? "It needs your input now. This is for what follows your answer. " : "";
  const subject = `${warnOfMishaps(estimate)}${lead}${SUBJECTS[about]}${elapsed_s > 0 ? `, ${format(elapsed_s * 1000)} in` : ""}`;
  if (p10_s === null || p50_s === null || p90_s === null) return `${subject}: unknown. Your ${basis}.`;
  const more = elapsed_s > 0 ? " more" : "";
  const doubt =
    silent_s === null ? "" : ` But it has written nothing for ${format(silent_s * 1000)}, and may have stopped.`;
  const odds =
    chance === null ? "" : ` The chance that it is within ${turnLength(within_s)} is ${roughChance(chance)}.`;
  return `${subject}: typically ${roughLength(p50_s)}${more}; 80% window ${formatWindow(p10_s * 1000, p90_s * 1000)}.${odds}${doubt}`;
}

export function evidenceSentence({ basis, held, held_where }: Estimate): string {
  return `Rests on ${basis}.${held === null ? "" : ` ${percent(held)} of such windows have held ${held_where}.`}`;
}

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
