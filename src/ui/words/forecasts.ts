import type { Calibration } from "../../app/calibration/calibration.js";
import { count, grouped, percent } from "../../core/format.js";
import { UNKNOWN } from "./figures.js";

export function verdictSentence(report: Calibration): string {
  const { finished_turns, replayed_turns } = report;
  const bound = ` Only the latest ${grouped(replayed_turns)} of ${grouped(finished_turns)} finished turns are replayed.`;
  return judgement(report) + (replayed_turns < finished_turns ? bound : "");
}

function judgement({ verdict, start, finished_turns, fewest }: Calibration): string {
  if (start.coverage === null) {
    const cause =
      finished_turns > fewest.to_forecast
        ? "none of these turns has that many behind it"
        : `you have ${finished_turns}`;
    return `Too few turns to score: a forecast needs ${fewest.to_forecast} finished turns before it, and ${cause}.`;
  }
  const record = `promised 80%, and held ${percent(start.coverage)} of ${count(start.forecasts, "turn")}`;
  switch (verdict) {
    case "too-few":
      return `Too few turns to judge (${fewest.to_judge} are needed). So far the windows ${record}.`;
    case "holds":
      return `The windows hold: they ${record}.`;
    case "too-narrow":
      return `The windows do not hold: they ${record}. Allow more than they say.`;
    case "too-wide":
      return `The windows are too wide: they ${record}.`;
  }
}

type Score = Calibration["total"];

export const SCORE_COLUMNS: readonly (readonly [head: string, cell: (score: Score) => string])[] = [
  ["Forecasts", ({ forecasts }) => grouped(forecasts)],
  ["Held", ({ coverage }) => (coverage === null ? UNKNOWN : percent(coverage))],
  ["Error", ({ error_factor }) => (error_factor === null ? UNKNOWN : `×${error_factor.toFixed(1)}`)],
  ["Skill", ({ skill }) => (skill === null ? UNKNOWN : percent(skill))],
];

export const SCORE_KEY =
  "On the dashed line, a promise comes true as often as it says. Error: half of the turns were within this factor of the typical time. Skill: the gain over plain quantiles of your past turns.";
