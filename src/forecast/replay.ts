import type { Guess } from "../core/events.js";
import { type Quantiles, quantile, sortAscending } from "../core/statistics.js";
import { ALL_TIME, contains, type TimeRange } from "../core/time/range.js";
import { logSeconds } from "../core/turns/chat-so-far.js";
import { type Forecaster, listCheckpoints, listScorableGuesses } from "./forecaster.js";
import { type PastTurn, pastTurnLengthMs } from "./past-turn.js";

/** A forecast as it would have been made, and what then happened. */
export type ReplayedForecast = {
  readonly chat: string;
  readonly startedAtMs: number;
  readonly elapsedMs: number;
  readonly leftMs: number;
  readonly window: Quantiles;
  readonly baseline: Quantiles;
  /** The chance that it gave of the turn ending as soon as it did. */
  readonly chance: number;
  /** False for a moment that is there only for its guess. */
  readonly isCheckpoint: boolean;
  /** Set where a guess was made at this very moment, with the window from history alone. */
  readonly guessed?: { readonly guess: Guess; readonly history: Quantiles };
};

export function inOrderOfEnding(pastTurns: readonly PastTurn[]): PastTurn[] {
  return pastTurns.toSorted(
    (a, b) => a.turn.endedAtMs - b.turn.endedAtMs || a.startedAtMs - b.startedAtMs || (a.chat < b.chat ? -1 : 1),
  );
}

/** Steps through finished turns in time. Before each moment, and at the end, `learn` gets the turns that had ended by then. */
export function* walkMoments(
  pastTurns: readonly PastTurn[],
  elapsedTimesOf: (pastTurn: PastTurn) => readonly number[],
  learn: (pastTurn: PastTurn) => void,
  range: TimeRange = ALL_TIME,
): Generator<{ pastTurn: PastTurn; elapsedMs: number }> {
  const endings = inOrderOfEnding(pastTurns.filter(({ turn }) => turn.endedAtMs >= range.startMs));
  const moments = endings
    .flatMap((pastTurn) => elapsedTimesOf(pastTurn).map((elapsedMs) => ({ pastTurn, elapsedMs })))
    .filter(({ pastTurn, elapsedMs }) => contains(range, pastTurn.startedAtMs + elapsedMs))
    .sort((a, b) => a.pastTurn.startedAtMs + a.elapsedMs - (b.pastTurn.startedAtMs + b.elapsedMs));
  let learned = 0;
  const learnUntil = (atMs: number): void => {
    for (let next = endings[learned]; next && next.turn.endedAtMs < atMs; next = endings[++learned]) learn(next);
  };
  for (const moment of moments) {
    learnUntil(moment.pastTurn.startedAtMs + moment.elapsedMs);
    yield moment;
  }
  learnUntil(range.endMs);
}

/** Forecasts each of a person's finished turns, at its start, at each checkpoint that it reached, and at each guess. */
export class Replay {
  private readonly plain = new Baseline();

  /** To go on from an earlier replay, give its forecaster and the lengths of the turns that it had learned. */
  constructor(
    readonly forecaster: Forecaster,
    learnedMs: readonly number[] = [],
  ) {
    for (const lengthMs of learnedMs) this.plain.learn(lengthMs);
  }

  /** Ranges must follow each other with no gap. */
  *over(pastTurns: readonly PastTurn[], range?: TimeRange): Generator<ReplayedForecast> {
    const { forecaster, plain } = this;
    const learn = (pastTurn: PastTurn): void => {
      forecaster.learn(pastTurn);
      plain.learn(pastTurnLengthMs(pastTurn));
    };
    for (const { pastTurn, elapsedMs } of walkMoments(pastTurns, momentsOf, learn, range)) {
      const moment = { context: pastTurn, elapsedMs };
      const forecast = forecaster.forecast(moment);
      if (!forecast) continue;
      const [{ chat, startedAtMs }, leftMs] = [pastTurn, pastTurnLengthMs(pastTurn) - elapsedMs];
      const guess = listScorableGuesses(pastTurn).findLast(({ atMs }) => atMs === startedAtMs + elapsedMs);
      const history = guess && forecaster.fromHistory(moment)?.window();
      yield {
        chat,
        startedAtMs,
        elapsedMs,
        leftMs,
        window: forecast.window(),
        baseline: plain.at(elapsedMs),
        chance: forecast.chanceWithin(leftMs),
        isCheckpoint: listCheckpoints(pastTurn).includes(elapsedMs),
        guessed: guess && history && { guess, history },
      };
    }
  }
}

function momentsOf(pastTurn: PastTurn): number[] {
  const guessedAfterMs = listScorableGuesses(pastTurn).map(({ atMs }) => atMs - pastTurn.startedAtMs);
  return [...new Set([...listCheckpoints(pastTurn), ...guessedAfterMs])];
}

const BASELINE_TURNS = 200;
const FEWEST_SURVIVORS = 5;

/** What a forecast has to beat: plain quantiles of the last 200 turns, or of all that ran at least as long. */
class Baseline {
  private readonly inOrder: number[] = [];
  private readonly sorted: number[] = [];

  learn(durationMs: number): void {
    this.inOrder.push(durationMs);
    this.sorted.splice(this.firstAbove(durationMs), 0, durationMs);
  }

  at(elapsedMs: number): Quantiles {
    const sample = elapsedMs === 0 ? sortAscending(this.inOrder.slice(-BASELINE_TURNS)) : this.sorted;
    const from = elapsedMs === 0 ? 0 : this.firstAbove(elapsedMs);
    if (sample.length - from < FEWEST_SURVIVORS)
      return { p10Ms: elapsedMs / 10, p50Ms: elapsedMs, p90Ms: elapsedMs * 5 };
    const left = (level: number): number => quantile(sample, level, from) - elapsedMs;
    return { p10Ms: left(0.1), p50Ms: left(0.5), p90Ms: left(0.9) };
  }

  private firstAbove(durationMs: number): number {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.sorted[middle] ?? 0) > durationMs) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

export type Score = {
  readonly forecasts: number;
  /** The share of outcomes between P10 and P90. It should be 80%. */
  readonly coverage: number | null;
  /** 1 − loss ÷ the baseline's loss. */
  readonly skill: number | null;
  /** Half of the outcomes were within this factor of P50. */
  readonly error_factor: number | null;
};

/** Adds up forecasts. */
export class Scorer {
  private held = 0;
  private loss = 0;
  private baselineLoss = 0;
  private readonly logErrors: number[] = [];

  add({ window, baseline, leftMs }: Pick<ReplayedForecast, "window" | "baseline" | "leftMs">): void {
    if (window.p10Ms <= leftMs && leftMs <= window.p90Ms) this.held++;
    this.loss += pinball(window, leftMs);
    this.baselineLoss += pinball(baseline, leftMs);
    this.logErrors.push(Math.abs(logSeconds(leftMs) - logSeconds(window.p50Ms)));
  }

  score(): Score {
    const forecasts = this.logErrors.length;
    if (forecasts === 0) return { forecasts, coverage: null, skill: null, error_factor: null };
    return {
      forecasts,
      coverage: this.held / forecasts,
      skill: this.baselineLoss > 0 ? 1 - this.loss / this.baselineLoss : null,
      error_factor: Math.exp(quantile(sortAscending(this.logErrors), 0.5)),
    };
  }
}

/** Pinball loss on log seconds, summed over the three quantiles. It is least for the true quantiles. */
function pinball({ p10Ms, p50Ms, p90Ms }: Quantiles, actualMs: number): number {
  const at = (level: number, quantileMs: number): number => {
    const miss = logSeconds(actualMs) - logSeconds(quantileMs);
    return Math.max(level * miss, (level - 1) * miss);
  };
  return at(0.1, p10Ms) + at(0.5, p50Ms) + at(0.9, p90Ms);
}
