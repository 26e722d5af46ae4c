/** Rounds the rows of a timesheet so that they still add up to their rounded total. */

import { sum } from "../statistics.js";

const ROUNDERS = { nearest: Math.round, up: Math.ceil, down: Math.floor };
export type Rounding = keyof typeof ROUNDERS;

/** Rounds the sum of some amounts to a step, and shares that sum out among the amounts. */
export function roundTogether(amounts: readonly number[], step: number, rounding: Rounding = "nearest"): number[] {
  return shareOut(amounts, step, ROUNDERS[rounding](sum(amounts) / step) * step);
}

/** Rounds each amount up or down to a step, so that they add up to `total`. The largest remainders go up. */
export function shareOut(amounts: readonly number[], step: number, total: number): number[] {
  const wholeSteps = amounts.map((amount) => Math.floor(amount / step));
  const stepsLeft = total / step - sum(wholeSteps);
  const byRemainder = [...amounts.entries()].sort(([, a], [, b]) => (b % step) - (a % step));
  const raised = new Set(byRemainder.slice(0, stepsLeft).map(([index]) => index));
  return wholeSteps.map((steps, index) => (raised.has(index) ? steps + 1 : steps) * step);
}
