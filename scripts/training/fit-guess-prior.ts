import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { groupBy } from "../../src/core/collections.js";
import type { Quantiles } from "../../src/core/statistics.js";
import { sum } from "../../src/core/statistics.js";
import { logSeconds } from "../../src/core/turns/chat-so-far.js";
import { Distribution } from "../../src/forecast/distribution.js";
import {
  applyAdjustment,
  GUESS_SUMS,
  type GuessPrior,
  learnGuess,
  weighGuess,
} from "../../src/forecast/guess-weight.js";
import { type Score, Scorer } from "../../src/forecast/replay.js";

/** A forecast from history, a guess made beside it, and what was really left. */
type Guessed = {
  readonly person: string;
  readonly window: Quantiles;
  readonly leftMs: number;
  readonly lead: number;
  readonly miss: number;
};

/** From a CSV of `person p10_s p50_s p90_s guess_s actual_s`. */
export function readGuessed(path: string): Guessed[] {
  return parse<Record<string, string>>(readFileSync(path), { columns: true }).map((row) => {
    const ms = (column: string): number => 1000 * Number(row[column]);
    const overMedian = (column: string): number => logSeconds(ms(column)) - logSeconds(ms("p50_s"));
    const window = { p10Ms: ms("p10_s"), p50Ms: ms("p50_s"), p90Ms: ms("p90_s") };
    return {
      person: row.person ?? "",
      window,
      leftMs: ms("actual_s"),
      lead: overMedian("guess_s"),
      miss: overMedian("actual_s"),
    };
  });
}

export function fitGuessPrior(rows: readonly Guessed[]): GuessPrior {
  const meanOf = (term: (row: Guessed) => number): number => sum(rows.map(term)) / rows.length;
  const [leads, misses] = [meanOf(({ lead }) => lead ** 2), meanOf(({ miss }) => miss ** 2)];
  const worth = meanOf(({ lead, miss }) => lead * miss) / leads;
  const narrowing = Math.sqrt(meanOf(({ lead, miss }) => (miss - worth * lead) ** 2) / misses);
  return { worth, leadSpread: Math.sqrt(leads), missSpread: Math.sqrt(misses), narrowing };
}

/** Each person's guesses in order, from a prior that was fitted without them. Skill is against history alone. */
export function scoreLeftOut(rows: readonly Guessed[]): Score {
  const scorer = new Scorer();
  for (const [person, own] of groupBy(rows, (row) => row.person)) {
    const [prior, sums] = [fitGuessPrior(rows.filter((row) => row.person !== person)), new Float32Array(GUESS_SUMS)];
    for (const { window, leftMs, lead, miss } of own) {
      scorer.add({
        window: applyAdjustment(Distribution.fromWindow(window), weighGuess(sums, lead, prior)).window(),
        baseline: window,
        leftMs,
      });
      learnGuess(sums, lead, miss);
    }
  }
  return scorer.score();
}
