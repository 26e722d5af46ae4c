import { type Quantiles, quantile, Random, sortAscending, sum } from "../core/statistics.js";

/** The levels at which the network predicts. Between and beyond them, log time is linear in log odds. */
export const LEVELS = [0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975] as const;

const logOdds = (level: number): number => Math.log(level / (1 - level));
const KNOTS = LEVELS.map(logOdds);
/** Keeps the quantiles strictly increasing, so that the distribution can be inverted. */
const LEAST_STEP = 0.01;

/** The time until attention is next needed. */
export class Distribution {
  readonly logs: number[] = [];

  /** From a window alone, whose two halves are continued outwards. */
  static fromWindow({ p10Ms, p50Ms, p90Ms }: Quantiles): Distribution {
    const logs = [p10Ms, p50Ms, p90Ms].map((ms) => Math.log(Math.max(1, ms / 1000)));
    return new Distribution(KNOTS.map((knot) => interpolate([0.1, 0.5, 0.9].map(logOdds), logs, knot)));
  }

  /** Log seconds at each of `LEVELS`. */
  constructor(logs: readonly number[]) {
    for (const log of logs.toSorted((a, b) => a - b)) {
      this.logs.push(Math.max(log, (this.logs.at(-1) ?? -Infinity) + LEAST_STEP));
    }
  }

  quantileMs(level: number): number {
    return Math.round(1000 * Math.exp(interpolate(KNOTS, this.logs, logOdds(level))));
  }

  chanceWithin(durationMs: number): number {
    return durationMs > 0 ? 1 / (1 + Math.exp(-interpolate(this.logs, KNOTS, Math.log(durationMs / 1000)))) : 0;
  }

  /** What is left of it, given that this much has passed. */
  after(passedMs: number): Distribution {
    if (passedMs === 0) return this;
    const past = Math.min(this.chanceWithin(passedMs), 1 - 1e-6);
    return new Distribution(
      LEVELS.map((level) => Math.log(Math.max(1, (this.quantileMs(past + level * (1 - past)) - passedMs) / 1000))),
    );
  }

  window(): Quantiles {
    return { p10Ms: this.quantileMs(0.1), p50Ms: this.quantileMs(0.5), p90Ms: this.quantileMs(0.9) };
  }
}

function interpolate(xs: readonly number[], ys: readonly number[], x: number): number {
  let right = 1;
  while (right < xs.length - 1 && (xs[right] ?? 0) < x) right++;
  const [x0 = 0, x1 = 0, y0 = 0, y1 = 0] = [xs[right - 1], xs[right], ys[right - 1], ys[right]];
  return y0 + ((x - x0) * (y1 - y0)) / (x1 - x0);
}

/** Forecasts of several turns at once. */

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
