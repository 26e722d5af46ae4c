import { Distribution, LEVELS } from "./distribution.js";
import { type ForecastInput, featuresOf } from "./features.js";
import { type Model, outputsOf } from "./network.js";
import { lengthOf, logSeconds, type PastTurn } from "./past-turn.js";
import { TurnStatistics } from "./statistics.js";

/** With fewer, P10 and P90 rest on a turn or two each, and the answer is unknown. */
export const FEWEST_TURNS = 20;

/** The moments of a turn at which forecasts are scored. */
const CHECKPOINTS_MS = [0, 30_000, 60_000, 120_000, 300_000, 600_000];

export function checkpointsOf(pastTurn: PastTurn): number[] {
  return CHECKPOINTS_MS.filter((elapsedMs) => elapsedMs < lengthOf(pastTurn));
}

/**
 * Recalibration is online quantile tracking: after each outcome, a quantile's shift moves by this many
 * log seconds times (its level − whether the outcome fell below it), and so rests where the level holds.
 */
const SHIFT_RATE = 0.04;

/** For forecasts at the start, and again for those mid-turn: a shift for each level, then windows made and held. */
const RECORD_SIZE = LEVELS.length + 2;
const [MADE, HELD] = [LEVELS.length, LEVELS.length + 1];

/** The one forecaster: replay, `estimate` and the live commands all learn and predict through it. */
export class Forecaster {
  static readonly SIZE = 2 * RECORD_SIZE + TurnStatistics.SIZE;
  readonly statistics: TurnStatistics;

  /** `state` is all that it has learned. */
  constructor(
    private readonly model: Model,
    readonly state: Float32Array = new Float32Array(Forecaster.SIZE),
  ) {
    this.statistics = new TurnStatistics(state.subarray(2 * RECORD_SIZE));
  }

  /** Null until it has learned `FEWEST_TURNS`. */
  forecast(moment: ForecastInput): Distribution | null {
    return this.statistics.turns < FEWEST_TURNS ? null : new Distribution(this.logs(moment));
  }

  /** The share of its past windows that held, at the start of a turn or mid-turn. Null while they are few. */
  held(elapsedMs: number): number | null {
    const record = this.recordFor(elapsedMs);
    const made = record[MADE] ?? 0;
    return made < FEWEST_TURNS ? null : (record[HELD] ?? 0) / made;
  }

  /** Takes finished turns in the order in which they ended. Each is forecast before it is learned. */
  learn(pastTurn: PastTurn): void {
    for (const elapsedMs of this.statistics.turns < FEWEST_TURNS ? [] : checkpointsOf(pastTurn)) {
      const logs = this.logs({ context: pastTurn, elapsedMs });
      const leftMs = lengthOf(pastTurn) - elapsedMs;
      const { p10Ms, p90Ms } = new Distribution(logs).window();
      const record = this.recordFor(elapsedMs);
      const steps = LEVELS.map(
        (level, index) => SHIFT_RATE * (level - Number(logSeconds(leftMs) < (logs[index] ?? 0))),
      );
      for (const [index, step] of [...steps, 1, Number(p10Ms <= leftMs && leftMs <= p90Ms)].entries()) {
        record[index] = (record[index] ?? 0) + step;
      }
    }
    this.statistics.learn(pastTurn);
  }

  private logs(moment: ForecastInput): number[] {
    const { anchor, values } = featuresOf(moment, this.statistics, this.model);
    const shifts = this.recordFor(moment.elapsedMs);
    return outputsOf(this.model.network, values).map((output, index) => anchor + output + (shifts[index] ?? 0));
  }

  private recordFor(elapsedMs: number): Float32Array {
    const start = elapsedMs > 0 ? RECORD_SIZE : 0;
    return this.state.subarray(start, start + RECORD_SIZE);
  }
}
