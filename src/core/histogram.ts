import { computeQuantiles, sum } from "./quantiles.js";
import { seconds } from "./units.js";

/** Each bin's lower edge. They roughly double, since turns run from seconds to hours. */
export const BIN_EDGES_S = [0, 5, 15, 30, 60, 120, 300, 600, 1200, 3600];

/** How many durations fall in each of `BIN_EDGES_S`'s bins, and what they add up to. */
export type Histogram = {
  readonly counts: readonly number[];
  readonly total_s: number;
  readonly p50_s: number | null;
  readonly p90_s: number | null;
};

export function buildHistogram(durationsMs: readonly number[]): Histogram {
  const quantiles = computeQuantiles(durationsMs);
  const bins = durationsMs.map((ms) => BIN_EDGES_S.findLastIndex((edge) => seconds(ms) >= edge));
  return {
    counts: BIN_EDGES_S.map((_, bin) => bins.filter((one) => one === bin).length),
    total_s: seconds(sum(durationsMs)),
    p50_s: seconds(quantiles?.p50Ms),
    p90_s: seconds(quantiles?.p90Ms),
  };
}
