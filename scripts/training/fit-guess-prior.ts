/** Fits how far an agent's guess should move a forecast, before anything is known of one person's agent. */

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
  /** The log of the guess over the forecast's median. */
  readonly lead: number;
  /** The log of the time really left over the forecast's median. */
  readonly miss: number;
};

/** Reads a CSV with the columns `person p10_s p50_s p90_s guess_s actual_s`. */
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
  const mean = (term: (row: Guessed) => number): number => sum(rows.map(term)) / rows.length;
  const leadVariance = mean(({ lead }) => lead ** 2);
  const missVariance = mean(({ miss }) => miss ** 2);
  // The least-squares slope of the miss on the lead.
  const worth = mean(({ lead, miss }) => lead * miss) / leadVariance;
  const narrowing = Math.sqrt(mean(({ lead, miss }) => (miss - worth * lead) ** 2) / missVariance);
  return { worth, leadSpread: Math.sqrt(leadVariance), missSpread: Math.sqrt(missVariance), narrowing };
}

/**
 * Scores each person's guesses in order, from a prior that was fitted without that person. Skill is against history
 * alone.
 */
export function scoreLeftOut(rows: readonly Guessed[]): Score {
  const scorer = new Scorer();
  for (const [person, own] of groupBy(rows, (row) => row.person)) {
    const prior = fitGuessPrior(rows.filter((row) => row.person !== person));
    const sums = new Float32Array(GUESS_SUMS);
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
