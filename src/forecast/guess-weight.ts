/**
 * Decides how much weight a model's guess gets. All amounts are in log seconds, relative to the median that history
 * alone forecasts.
 * - The *lead* is the guess minus that median.
 * - The *miss* is the real outcome minus that median.
 * - The model's *bias* is its mean lead minus its mean miss. History is unbiased in the long run, so the mean miss is
 *   shrunk towards zero until there are many guesses.
 * - The model's *worth* is the slope with which the lead, less the bias, predicts the miss.
 */

import { logSeconds } from "../core/turns/chat-so-far.js";
import { Distribution } from "./distribution.js";

/** What is expected of a model before any of its guesses has been scored. */
export type GuessPrior = {
  readonly worth: number;
  /** The standard deviations of a lead and of a miss. */
  readonly leadSpread: number;
  readonly missSpread: number;
  /** The factor by which a guess narrows a window. 1 leaves the width unchanged. */
  readonly narrowing: number;
};

/** What a guess does to a forecast: `shift` moves its logarithms, and `narrowing` draws them towards their median. */
type Adjustment = { readonly shift: number; readonly narrowing: number };

/**
 * How many numbers are kept for a model: exponentially decaying sums of 1, lead, miss, lead², lead × miss and miss².
 */
export const GUESS_SUMS = 6;
/** The sums fade over about this many guesses. */
const REMEMBERED_GUESSES = 200;
/** The prior's spreads weigh as much as this many guesses. */
const PRIOR_GUESSES = 30;
/** A guess moves a forecast by a factor of 30 at the most. */
const MOST_SHIFT = Math.log(30);

/** One normal component of a mixture prior. */
type Component = { readonly chance: number; readonly mean: number; readonly spread: number };

/**
 * The prior for a model's usual lead. The first component is an agent that was told the typical turn length, and
 * guesses near it. The second is one that was not, and tends to quote the hours that a person would need.
 */
const USUAL_LEAD_PRIOR: readonly Component[] = [
  { chance: 0.85, mean: 0, spread: 0.15 },
  { chance: 0.15, mean: 0.5, spread: 1.5 },
];

/** Adds a scored guess to a model's sums. */
export function learnGuess(sums: Float32Array, lead: number, miss: number): void {
  const terms = [1, lead, miss, lead ** 2, lead * miss, miss ** 2];
  for (const [index, term] of terms.entries()) {
    sums[index] = (sums[index] ?? 0) * (1 - 1 / REMEMBERED_GUESSES) + term;
  }
}

/**
 * How far a guess with this `lead` should move and narrow a forecast, given the sums of its model's earlier guesses.
 */
export function weighGuess(sums: ArrayLike<number>, lead: number, prior: GuessPrior): Adjustment {
  const [guesses = 0, leads = 0, misses = 0, leadSquares = 0, products = 0, missSquares = 0] = Array.from(sums);

  // The model's bias.
  const scatter = guesses > 0 ? leadSquares - leads ** 2 / guesses : 0;
  const leadVariance = (scatter + 5 * prior.leadSpread ** 2) / (Math.max(0, guesses - 1) + 5);
  const meanLead = leads / (guesses || 1);
  const usualLead = computePosteriorMean(meanLead, leadVariance / (guesses || 0.001), USUAL_LEAD_PRIOR);
  const bias = usualLead - misses / (guesses + PRIOR_GUESSES);

  const leadSquaresAround = (centre: number): number => leadSquares - 2 * centre * leads + guesses * centre ** 2;
  const priorMissSquares = PRIOR_GUESSES * prior.missSpread ** 2;
  /** The squared misses that a slope leaves unexplained, in the model's own guesses and in the prior's. */
  const residualSquares = (slope: number): number => {
    const own = missSquares - 2 * slope * (products - bias * misses) + slope ** 2 * leadSquaresAround(bias);
    return own + priorMissSquares * prior.narrowing ** 2;
  };

  // The model's worth: the least-squares slope of miss on lead, drawn towards the prior.
  const centredSquares = leadSquaresAround(usualLead);
  const centredProducts = products - usualLead * misses;
  const measuredWorth = centredSquares > 0.01 ? centredProducts / centredSquares : prior.worth;
  const noise = residualSquares(measuredWorth) / (guesses + PRIOR_GUESSES);
  const worth = computePosteriorMean(measuredWorth, noise / Math.max(centredSquares, 0.01), [
    { chance: 0.85, mean: prior.worth, spread: 0.15 },
    { chance: 0.15, mean: 0.2, spread: 0.4 },
  ]);

  // While the model has few scored guesses, an extreme guess may only reflect a bias that has not been measured yet.
  // The part of the lead beyond 2.5 standard deviations is therefore discounted.
  const unbiasedLead = lead - bias;
  const usualPart = limitSize(unbiasedLead, 2.5 * prior.leadSpread);
  const believedLead = usualPart + ((unbiasedLead - usualPart) * (guesses + 1)) / (guesses + 12);
  return {
    shift: limitSize(Math.max(0, worth) * believedLead, MOST_SHIFT),
    narrowing: Math.min(1, Math.sqrt(residualSquares(worth) / (missSquares + priorMissSquares))),
  };
}

export function applyAdjustment(history: Distribution, { shift, narrowing }: Adjustment): Distribution {
  const median = logSeconds(history.quantileMs(0.5));
  return new Distribution(history.logs.map((log) => median + shift + narrowing * (log - median)));
}

/** Keeps a value between `-most` and `most`. */
function limitSize(value: number, most: number): number {
  return Math.max(-most, Math.min(most, value));
}

/** The likely true value of something measured with this variance, under a prior that is a mixture of normals. */
function computePosteriorMean(measured: number, variance: number, prior: readonly Component[]): number {
  const posteriors = prior.map(({ chance, mean, spread }) => {
    const totalVariance = spread ** 2 + variance;
    const logWeight = Math.log(chance) - Math.log(totalVariance) / 2 - (measured - mean) ** 2 / (2 * totalVariance);
    return { logWeight, value: mean + ((measured - mean) * spread ** 2) / totalVariance };
  });
  // Weights are taken relative to the largest, so that they cannot all underflow to zero.
  const largestLogWeight = Math.max(...posteriors.map(({ logWeight }) => logWeight));
  let weightedTotal = 0;
  let totalWeight = 0;
  for (const { logWeight, value } of posteriors) {
    const weight = Math.exp(logWeight - largestLogWeight);
    weightedTotal += weight * value;
    totalWeight += weight;
  }
  return weightedTotal / totalWeight;
}
