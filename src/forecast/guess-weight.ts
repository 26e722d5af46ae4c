/**
 * What a model's guess is worth. In logarithms, a guess *leads* history's median by some amount, and the outcome *misses*
 * that median by another. The mean lead, less the mean miss, is the model's bias. History is right on the whole, so
 * the mean miss counts only once there are many. What is left of a lead foretells the miss by some slope, its worth.
 */

import { sum } from "../core/statistics.js";
import { logSeconds } from "../core/turns/chat-so-far.js";
import { Distribution } from "./distribution.js";

/** What is expected of a model before anything is known of it. */
export type GuessPrior = {
  readonly worth: number;
  /** The standard deviations of a lead and of a miss. */
  readonly leadSpread: number;
  readonly missSpread: number;
  /** The share of a window's width that is left with a guess. */
  readonly narrowing: number;
};

/** Moves a forecast's logarithms, and draws them towards their median. */
type Adjustment = { readonly shift: number; readonly narrowing: number };

/** Fading sums of 1, lead, miss, lead², lead × miss and miss². */
export const GUESS_SUMS = 6;
const REMEMBERED_GUESSES = 200;
/** The prior's spreads weigh as much as this many guesses. */
const PRIOR_GUESSES = 30;
/** A guess moves a forecast by a factor of 30 at the most. */
const MOST_SHIFT = Math.log(30);

export function learnGuess(sums: Float32Array, lead: number, miss: number): void {
  for (const [index, term] of [1, lead, miss, lead ** 2, lead * miss, miss ** 2].entries())
    sums[index] = (sums[index] ?? 0) * (1 - 1 / REMEMBERED_GUESSES) + term;
}

export function weighGuess(sums: ArrayLike<number>, lead: number, prior: GuessPrior): Adjustment {
  const [guesses = 0, leads = 0, misses = 0, leadSquares = 0, products = 0, missSquares = 0] = Array.from(sums);
  const scatter = guesses > 0 ? leadSquares - leads ** 2 / guesses : 0;
  const leadVariance = (scatter + 5 * prior.leadSpread ** 2) / (Math.max(0, guesses - 1) + 5);
  // An agent that is told the typical time stays near it. One that is not tends to quote a person's working hours.
  const usualLead = expected(leads / (guesses || 1), leadVariance / (guesses || 0.001), [
    { chance: 0.85, mean: 0, spread: 0.15 },
    { chance: 0.15, mean: 0.5, spread: 1.5 },
  ]);
  const bias = usualLead - misses / (guesses + PRIOR_GUESSES);
  const squaresAround = (centre: number): number => leadSquares - 2 * centre * leads + guesses * centre ** 2;
  const [squares, crossed] = [squaresAround(usualLead), products - usualLead * misses];
  const unexplainedAt = (worth: number): number =>
    missSquares - 2 * worth * (products - bias * misses) + worth ** 2 * squaresAround(bias);
  const priorMisses = PRIOR_GUESSES * prior.missSpread ** 2;
  const pooled = (own: number): number => own + priorMisses * prior.narrowing ** 2;

  const seen = squares > 0.01 ? crossed / squares : prior.worth;
  const noise = pooled(unexplainedAt(seen)) / (guesses + PRIOR_GUESSES);
  const worth = expected(seen, noise / Math.max(squares, 0.01), [
    { chance: 0.85, mean: prior.worth, spread: 0.15 },
    { chance: 0.15, mean: 0.2, spread: 0.4 },
  ]);
  // While the record is short, a guess far from the usual may only show a bias that is not yet known.
  const usualMost = 2.5 * prior.leadSpread;
  const near = Math.max(-usualMost, Math.min(usualMost, lead - bias));
  const believed = near + ((lead - bias - near) * (guesses + 1)) / (guesses + 12);
  return {
    shift: Math.max(-MOST_SHIFT, Math.min(MOST_SHIFT, Math.max(0, worth) * believed)),
    narrowing: Math.min(1, Math.sqrt(pooled(unexplainedAt(worth)) / (missSquares + priorMisses))),
  };
}

export function applyAdjustment(history: Distribution, { shift, narrowing }: Adjustment): Distribution {
  const median = logSeconds(history.quantileMs(0.5));
  return new Distribution(history.logs.map((log) => median + shift + narrowing * (log - median)));
}

type Kind = { readonly chance: number; readonly mean: number; readonly spread: number };

/** The likely true value of something measured with this variance, which is of one of several normal kinds. */
function expected(measured: number, variance: number, kinds: readonly Kind[]): number {
  const weighed = kinds.map(({ chance, mean, spread }) => {
    const total = spread ** 2 + variance;
    const log = Math.log(chance) - Math.log(total) / 2 - (measured - mean) ** 2 / (2 * total);
    return { log, value: mean + ((measured - mean) * spread ** 2) / total };
  });
  const best = Math.max(...weighed.map(({ log }) => log));
  return (
    sum(weighed.map(({ log, value }) => Math.exp(log - best) * value)) /
    sum(weighed.map(({ log }) => Math.exp(log - best)))
  );
}
