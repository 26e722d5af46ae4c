/** The 80% window and its middle. */
export type Quantiles = { readonly p10Ms: number; readonly p50Ms: number; readonly p90Ms: number };

/** Of the values from an index on. It interpolates, as a spreadsheet's PERCENTILE does. NaN for no values. */
export function quantile(ascending: ArrayLike<number>, level: number, from = 0): number {
  const place = from + level * (ascending.length - from - 1);
  const below = ascending[Math.floor(place)] ?? Number.NaN;
  return below + (place % 1) * ((ascending[Math.ceil(place)] ?? below) - below);
}

export function sortAscending(values: ArrayLike<number>): Float64Array {
  return new Float64Array(values).sort();
}

export function computeQuantiles(durationsMs: readonly number[]): Quantiles | null {
  if (durationsMs.length === 0) return null;
  const sorted = sortAscending(durationsMs);
  const at = (level: number): number => Math.round(quantile(sorted, level));
  return { p10Ms: at(0.1), p50Ms: at(0.5), p90Ms: at(0.9) };
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}
