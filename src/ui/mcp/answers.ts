/** Reports as a few plain sentences, for an agent. Each says how much it rests on. */

import type { Estimate } from "../../app/estimate/result.js";
import type { Answer } from "../../app/scope/report.js";
import type { Stats } from "../../app/stats/stats.js";
import type { Timeline } from "../../app/timeline.js";
import { count, line } from "../../core/format.js";
import { spanFrom } from "../../core/units.js";
import { estimateSentence, evidenceSentence } from "../render/estimate.js";
import { hours, localTime, turnLength } from "../render/figures.js";
import { printable } from "../render/text.js";

const MOST_LINES = 10;

export function durationAnswer({ data: { total }, scope }: Answer<Stats>): string {
  const lengths =
    total.finished_turns > 0
      ? `: typically ${turnLength(total.turn_p50_s)}, 1 in 10 over ${turnLength(total.turn_p90_s)}`
      : "";
  const split = total.chats > 0 ? ` Agent ${hours(total.agent_s)}, human ${hours(total.human_s)}.` : "";
  const sample = `${count(total.chats, "chat")}, ${count(total.finished_turns, "finished turn")}${lengths}.`;
  return `${printable(scope.label)}: ${line(spanFrom(total), scope.nowMs)}.${split}\n${sample}`;
}

export function timelineAnswer({ data: { total, sessions, turns }, scope }: Answer<Timeline>): string {
  const at = (iso: string | null): string => localTime(scope.calendar, iso);
  const [noun, lines] =
    turns.length > 0
      ? ["turn", turns.map((turn) => `${at(turn.started_at)} ${turnLength(turn.duration_s)} ${turn.outcome}`)]
      : [
          "session",
          sessions.map((one) =>
            [at(one.first), hours(one.active_s), one.project, one.branch, one.title].filter(Boolean).join(" · "),
          ),
        ];
  const shown =
    lines.length > MOST_LINES
      ? `The last ${MOST_LINES} of ${count(lines.length, noun)}:`
      : `${count(lines.length, noun)}:`;
  return [`${scope.label}: ${line(spanFrom(total), scope.nowMs)}.`, shown, ...lines.slice(-MOST_LINES)]
    .map(printable)
    .join("\n");
}

export function estimateAnswer({ data: estimate }: Answer<Estimate>): string {
  const evidence = estimate.p50_s === null ? "Say that it is unknown; do not guess." : evidenceSentence(estimate);
  return `${estimateSentence(estimate)}\n${printable(evidence)}`;
}
