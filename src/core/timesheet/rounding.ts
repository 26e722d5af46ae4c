import { sum } from "../statistics.js";

const ROUNDERS = { nearest: Math.round, up: Math.ceil, down: Math.floor };
export type Rounding = keyof typeof ROUNDERS;

/** Rounds the sum of some amounts to a step, and shares it out among them. */
export function roundTogether(amounts: readonly number[], step: number, rounding: Rounding = "nearest"): number[] {
  return shareOut(amounts, step, ROUNDERS[rounding](sum(amounts) / step) * step);
}

/** Rounds each amount up or down, so that they add up to `total`. The largest remainders go up. */
export function shareOut(amounts: readonly number[], step: number, total: number): number[] {
  const steps = amounts.map((amount) => Math.floor(amount / step));
  const byRemainder = [...amounts.entries()].sort(([, a], [, b]) => (b % step) - (a % step));
  const raised = new Set(byRemainder.slice(0, total / step - sum(steps)).map(([index]) => index));
  return steps.map((whole, index) => (whole + Number(raised.has(index))) * step);
}
