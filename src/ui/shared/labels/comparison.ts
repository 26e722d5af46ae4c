/** The labels and columns of `nem compare`. */

import type { Measure, MeasureName, SideSummary } from "../../../app/reports/compare/compare.js";
import { count } from "../../../core/numbers.js";
import { numberColumn, type SharedColumn } from "../columns.js";
import type { Tone } from "../formatting.js";
import { turnLength, UNKNOWN } from "../formatting.js";

const MEASURE_LABELS: Readonly<Record<MeasureName, string>> = {
  turn_p50_s: "Typical turn",
  step_p50_s: "Typical reply",
  tokens_per_s: "Tokens a second",
  calls_per_turn: "Calls for each turn",
};

function formatMeasure(name: MeasureName, value: number | null): string {
  if (value === null) return UNKNOWN;
  if (name === "turn_p50_s") return turnLength(value);
  if (name === "step_p50_s") return `${value.toFixed(1)}s`;
  return value.toFixed(1);
}

const VERDICT_TONES: Readonly<Record<Measure["verdict"], Tone>> = { slower: "bad", faster: "good", unclear: "quiet" };

export const MEASURE_COLUMNS = {
  name: { head: "Measure", cell: ({ name }) => MEASURE_LABELS[name] },
  a: { head: "A", cell: ({ name, a }) => formatMeasure(name, a), right: true },
  b: { head: "B", cell: ({ name, b }) => formatMeasure(name, b), right: true },
  ratio: numberColumn<Measure>(
    "B/A",
    ({ ratio }) => ratio,
    (ratio) => `×${ratio.toFixed(2)}`,
  ),
  interval: {
    head: "95% interval",
    cell: ({ low, high }) => (low === null || high === null ? UNKNOWN : `${low.toFixed(2)} to ${high.toFixed(2)}`),
    right: true,
  },
  verdict: { head: "B is", cell: ({ verdict }) => verdict, tone: ({ verdict }) => VERDICT_TONES[verdict] },
} satisfies Record<string, SharedColumn<Measure>>;

export function sideSize({ turns, chats }: SideSummary): string {
  return `${count(turns, "turn")} in ${count(chats, "chat")}`;
}

export const COMPARISON_CAVEAT =
  "A turn's length mostly reflects what was asked. Judge a model by its replies and its tokens a second.";
