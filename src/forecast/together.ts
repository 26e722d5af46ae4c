/** Forecasts of several turns at once. */

import { sortAscending, quantile, sum } from "../core/quantiles.js";
import { Random } from "../core/random.js";
import { Distribution, LEVELS } from "./distribution.js";

/** Of the errors in the logarithms of one queue's turns. Taken as none, an 80% window holds under 70% of the time. */
const CORRELATION = 0.2;
const DRAWS = 4000;
/** The tails are a continuation, and not a finding. */
const RAREST = 0.003;

/** The time for turns that run one after another. It is drawn by lot, with a fixed seed. */
export function combineInSequence(turns: readonly Distribution[]): Distribution {
  const random = new Random(1);
  const totalsMs = sortAscending(
    Array.from({ length: DRAWS }, () => {
      const shared = Math.sqrt(CORRELATION) * random.normal();
      return sum(turns.map((turn) => turn.quantileMs(levelOf(shared + Math.sqrt(1 - CORRELATION) * random.normal()))));
    }),
  );
  return new Distribution(LEVELS.map((level) => Math.log(quantile(totalsMs, level) / 1000)));
}

/** The normal distribution function, to three places. */
function levelOf(deviations: number): number {
  return Math.min(1 - RAREST, Math.max(RAREST, 1 / (1 + Math.exp(-1.5976 * deviations - 0.070566 * deviations ** 3))));
}

/** The time until the first of some turns that run side by side, and independently, has ended. */
export function combineFirstToEnd(turns: readonly Distribution[]): Distribution {
  const chanceWithin = (ms: number): number => 1 - turns.reduce((none, turn) => none * (1 - turn.chanceWithin(ms)), 1);
  return new Distribution(
    LEVELS.map((level) => {
      let [low, high] = [-5, 15];
      while (high - low > 0.001) {
        const middle = (low + high) / 2;
        [low, high] = chanceWithin(1000 * Math.exp(middle)) < level ? [middle, high] : [low, middle];
      }
      return low;
    }),
  );
}
