import { ascending, quantile } from "../src/core/quantiles.js";

export function report(name: string, value: number, unit: string, limit?: number): void {
  const verdict = limit === undefined ? "" : `${value <= limit ? "within" : "OVER"} ${limit}`;
  console.log(`${name.padEnd(26)}${value.toFixed(2).padStart(8)} ${unit.padEnd(22)}${verdict}`);
  if (limit !== undefined && value > limit) process.exitCode = 1;
}

export function median(values: readonly number[]): number {
  return quantile(ascending(values), 0.5);
}
