import { groupBy } from "../../core/group-by.js";
import type { Quantiles } from "../../core/quantiles.js";
import { sortAscending, quantile } from "../../core/quantiles.js";
import { seconds } from "../../core/units.js";
import type { ReplayedForecast } from "../../forecast/replay.js";
import type { Score } from "../../forecast/scoring.js";
import { Scorer } from "../../forecast/scoring.js";

/** Each is scored at the moments of the guesses. Skill is against history alone, and a raw guess has no window. */
export type GuessScore = {
  readonly model: string | null;
  readonly guesses: number;
  /** The median guess, and the median of the time that was really left. */
  readonly says_s: number;
  readonly takes_s: number;
  readonly history: Score;
  readonly raw: Score;
  readonly together: Score;
};

export function scoreGuesses(replayed: readonly ReplayedForecast[]): GuessScore[] {
  const all = replayed.flatMap(({ guessed, window, leftMs }) => (guessed ? { ...guessed, window, leftMs } : []));
  const scores = [...groupBy(all, ({ guess }) => guess.model ?? null)].map(([model, own]) => {
    const scoreOf = (windowOf: (one: (typeof all)[number]) => Quantiles): Score => {
      const scorer = new Scorer();
      for (const one of own) scorer.add({ window: windowOf(one), baseline: one.history, leftMs: one.leftMs });
      return scorer.score();
    };
    const medianS = (valuesMs: number[]): number => seconds(quantile(sortAscending(valuesMs), 0.5));
    const raw = scoreOf(({ guess: { leftMs } }) => ({ p10Ms: leftMs, p50Ms: leftMs, p90Ms: leftMs }));
    return {
      model,
      guesses: own.length,
      says_s: medianS(own.map(({ guess }) => guess.leftMs)),
      takes_s: medianS(own.map(({ leftMs }) => leftMs)),
      history: { ...scoreOf(({ history }) => history), skill: null },
      raw: { ...raw, coverage: null, skill: null },
      together: scoreOf(({ window }) => window),
    };
  });
  return scores.sort((a, b) => b.guesses - a.guesses);
}
