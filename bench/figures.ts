/** Prints the benchmarks' figures, and fails the run if one is over its limit. */

import { quantile, sortAscending } from "../src/core/statistics.js";

export function report(name: string, value: number, unit: string, limit?: number): void {
  const verdict = limit === undefined ? "" : `${value <= limit ? "within" : "OVER"} ${limit}`;
  console.log(`${name.padEnd(26)}${value.toFixed(2).padStart(8)} ${unit.padEnd(22)}${verdict}`);
  if (limit !== undefined && value > limit) process.exitCode = 1;
}

export function median(values: readonly number[]): number {
  return quantile(sortAscending(values), 0.5);
}

/** Reports the median ratio of two timings. The runs are made in pairs, so that a busy moment slows both. */
export function compare(
  name: string,
  limit: number | undefined,
  runs: number,
  ours: () => number,
  theirs: () => number,
): void {
  const pairs = Array.from({ length: runs }, () => ({ oursS: ours(), theirsS: theirs() }));
  const oursS = median(pairs.map((pair) => pair.oursS));
  const theirsS = median(pairs.map((pair) => pair.theirsS));
  const ratio = median(pairs.map((pair) => pair.oursS / pair.theirsS));
  report(name, ratio, `(${oursS.toFixed(3)} s, ${theirsS.toFixed(3)} s)`, limit);
}
