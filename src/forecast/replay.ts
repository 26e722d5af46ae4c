import { ascending, type Quantiles, quantile } from "../timing/quantiles.js";
import type { Distribution } from "./distribution.js";
import { durationOf, type Episode } from "./episode.js";
import { checkpointsOf, Forecaster } from "./forecaster.js";
import type { Model } from "./network.js";

/** A forecast as it would have been made, and what then happened. */
export type Trial = {
  readonly episode: Episode;
  readonly elapsedMs: number;
  readonly leftMs: number;
  readonly forecast: Distribution;
  readonly baseline: Quantiles;
};

export function inOrderOfEnding(episodes: readonly Episode[]): Episode[] {
  return episodes.toSorted(
    (a, b) => a.turn.endedAtMs - b.turn.endedAtMs || a.startedAtMs - b.startedAtMs || (a.chat < b.chat ? -1 : 1),
  );
}

/** Steps through finished turns in time. Before each moment, `learn` gets the turns that had ended by then. */
export function* walk(
  episodes: readonly Episode[],
  elapsedTimesOf: (episode: Episode) => readonly number[],
  learn: (episode: Episode) => void,
): Generator<{ episode: Episode; elapsedMs: number }> {
  const endings = inOrderOfEnding(episodes);
  const moments = endings
    .flatMap((episode) => elapsedTimesOf(episode).map((elapsedMs) => ({ episode, elapsedMs })))
    .sort((a, b) => a.episode.startedAtMs + a.elapsedMs - (b.episode.startedAtMs + b.elapsedMs));
  let learned = 0;
  for (const moment of moments) {
    const atMs = moment.episode.startedAtMs + moment.elapsedMs;
    for (let next = endings[learned]; next && next.turn.endedAtMs < atMs; next = endings[++learned]) learn(next);
    yield moment;
  }
}

/** Forecasts each of a person's finished turns, at its start and at each checkpoint that it reached. */
export function* replay(episodes: readonly Episode[], model: Model): Generator<Trial> {
  const forecaster = new Forecaster(model);
  const plain = new Baseline();
  const learn = (episode: Episode): void => {
    forecaster.learn(episode);
    plain.learn(durationOf(episode));
  };
  for (const { episode, elapsedMs } of walk(episodes, checkpointsOf, learn)) {
    const forecast = forecaster.forecast({ subject: episode, elapsedMs });
    if (forecast)
      yield { episode, elapsedMs, leftMs: durationOf(episode) - elapsedMs, forecast, baseline: plain.at(elapsedMs) };
  }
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
    const sample = elapsedMs === 0 ? ascending(this.inOrder.slice(-BASELINE_TURNS)) : this.sorted;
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
