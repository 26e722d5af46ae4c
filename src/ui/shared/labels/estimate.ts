/** A forecast in sentences, for the terminal and for an agent. */

import type { Estimate } from "../../../app/forecasts/estimate/result.js";
import { groupBy } from "../../../core/collections.js";
import { percent } from "../../../core/numbers.js";
import { formatDuration, formatWindow } from "../../../core/time/durations.js";
import { roughLength, turnLength } from "../formatting.js";
import { MISHAP_VERBS } from "./board.js";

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

/** The whole answer in a sentence or two. */
export function estimateSentence(estimate: Estimate): string {
  const { p10_s, p50_s, p90_s, elapsed_s, silent_s, basis, chance, within_s } = estimate;
  const subject = describeSubject(estimate);
  if (p10_s === null || p50_s === null || p90_s === null) return `${subject}: unknown. Your ${basis}.`;

  const typical = roughLength(p50_s) + (elapsed_s > 0 ? " more" : "");
  const sentences = [`${subject}: typically ${typical}; 80% window ${formatWindow(p10_s * 1000, p90_s * 1000)}.`];
  if (chance !== null)
    sentences.push(`The chance that it is within ${turnLength(within_s)} is ${roughChance(chance)}.`);
  if (silent_s !== null)
    sentences.push(`But it has written nothing for ${formatDuration(silent_s * 1000)}, and may have stopped.`);
  return sentences.join(" ");
}

/** Says what a forecast is based on, and how often the actual time fell inside similar forecast windows. */
export function evidenceSentence({ basis, held, held_where }: Estimate): string {
  if (held === null) return `Rests on ${basis}.`;
  return `Rests on ${basis}. ${percent(held)} of such windows have held ${held_where}.`;
}

/** Rounds a chance to the nearest 5%. The extremes read "under 5%" and "over 95%", never 0% or 100%. */
export function roughChance(chance: number): string {
  if (chance < 0.05) return "under 5%";
  if (chance > 0.975) return "over 95%";
  return percent(Math.round(chance * 20) / 20);
}

/** Names what is forecast, after any warnings that the reader must see first. */
function describeSubject(estimate: Estimate): string {
  const parts = listMishapWarnings(estimate);
  if (estimate.needs_input) parts.push("It needs your input now. This is for what follows your answer.");
  const elapsed = estimate.elapsed_s > 0 ? `, ${formatDuration(estimate.elapsed_s * 1000)} in` : "";
  parts.push(SUBJECTS[estimate.about] + elapsed);
  return parts.join(" ");
}

/**
 * Warns of chats that crashed, failed or hit a limit. Without the warning, a forecast of the next turn would suggest
 * that the last turn ended well.
 */
function listMishapWarnings({ about, mishaps }: Estimate): string[] {
  const isAboutOneChat = about === "next-turn" || about === "queue";
  return [...groupBy(mishaps, (mishap) => mishap)].map(([mishap, chats]) => {
    if (chats.length > 1) return `${chats.length} chats have ${MISHAP_VERBS[mishap]}.`;
    return `${isAboutOneChat ? "This" : "One"} chat has ${MISHAP_VERBS[mishap]}.`;
  });
}
