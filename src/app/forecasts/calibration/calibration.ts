import { resolve } from "node:path";
import { groupBy } from "../../../core/collections.js";
import { type Quantiles, quantile, sortAscending } from "../../../core/statistics.js";
import { iso, seconds } from "../../../core/time/figures.js";
import { FEWEST_TURNS } from "../../../forecast/forecaster.js";
import { type ReplayedForecast, type Score, Scorer } from "../../../forecast/replay.js";
import type { FlatRow } from "../../scope/report.js";
import { defineReport } from "../../scope/report.js";
import type { Scope } from "../../scope/scope.js";
import { loadTurnFinder } from "../../scope/work.js";
import { listEtaOutcomes } from "../eta/outcomes.js";
import { type FiledGuess, readGuesses } from "./guess-file.js";
import { replayHistory } from "./replay-history.js";

export type KeyedScore = { readonly key: string } & Score;

type CalibrationVerdict = "too-few" | "holds" | "too-narrow" | "too-wide";

export type Calibration = {
  readonly promised: number;
  readonly finished_turns: number;
  /** The latest of those. Only in a very long history are they fewer. */
  readonly replayed_turns: number;
  /** The turns that a forecast needs behind it, and the forecasts that a verdict needs. */
  readonly fewest: { readonly to_forecast: number; readonly to_judge: number };
  /** Judged on the forecasts made at the start of a turn, since those of one turn are not independent. */
  readonly verdict: CalibrationVerdict;
  readonly total: Score;
  readonly start: Score;
  readonly mid_turn: Score;
  /** For each promised chance of being needed by a time, how often it came true. */
  readonly reliability: readonly { readonly promised: number; readonly actual: number }[];
  readonly by_project: readonly KeyedScore[];
  readonly by_source: readonly KeyedScore[];
  /** Keyed by seconds. */
  readonly by_elapsed: readonly KeyedScore[];
  /** The windows of `nem eta write`. */
  readonly etas: readonly EtaScore[];
  /** By model. */
  readonly guesses: readonly GuessScore[];
};

export type EtaScore = {
  readonly basis: string;
  readonly written: number;
  /** Those whose turn is known to have ended by itself. */
  readonly scored: number;
  readonly held: number;
  readonly early: number;
  readonly late: number;
};

export const FORECAST_COLUMNS = ["chat", "started_at", "elapsed_s", "p10_s", "p50_s", "p90_s", "actual_s"];

export const calibrationReport = defineReport({
  name: "calibration",
  summary: "Replay your history, and score the forecasts",
  options: {
    rows: { flag: true, describe: "List every forecast too" },
    guesses: { describe: "Replay these guesses too: a CSV of chat, started_at, elapsed_s, guess_s" },
  },
  async read(scope, values): Promise<Calibration & { readonly rows?: readonly FlatRow[] }> {
    const guesses =
      values.guesses === undefined ? [] : readGuesses(resolve(scope.host.cwd, values.guesses), scope.calendar);
    if (!values.rows) return scoreCalibration(scope, guesses);
    const rows: FlatRow[] = [];
    return { ...(await scoreCalibration(scope, guesses, (row) => rows.push(row))), rows };
  },
});

const PROMISED = 0.8;
const CHANCES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
/** With fewer, chance alone moves coverage by more than 10 points. */
const FEWEST_TO_JUDGE = 60;
/** A miss of this much or less would change nobody's decision. One must exceed it by more than chance explains. */
const TOLERANCE = 0.03;

/** Scores the replay's forecasts of the turns in the scope. */
export async function scoreCalibration(
  scope: Scope,
  guesses: readonly FiledGuess[] = [],
  onForecast?: (row: FlatRow) => void,
): Promise<Calibration> {
  const findTurn = await loadTurnFinder(scope);
  const { finishedTurns, replayedTurns, forecasts: all } = await replayHistory(scope, guesses);
  const guessed: ReplayedForecast[] = [];
  const [total, start, midTurn] = [new Scorer(), new Scorer(), new Scorer()];
  const [byProject, bySource, byElapsed] = [new Scorers(), new Scorers(), new Scorers()];
  const cameTrue = CHANCES.map(() => 0);

  for (const replayed of all) {
    const { elapsedMs, chance } = replayed;
    const turn = findTurn(replayed);
    if (!turn) continue;
    if (replayed.guessed) guessed.push(replayed);
    if (replayed.isCheckpoint || guesses.length > 0) onForecast?.(rowOf(replayed));
    if (!replayed.isCheckpoint) continue;
    const groups = [
      byProject.at(turn.project.name),
      bySource.at(turn.chat.source),
      byElapsed.at(`${seconds(elapsedMs)}`),
    ];
    for (const scorer of [total, elapsedMs > 0 ? midTurn : start, ...groups]) scorer.add(replayed);
    for (const [index, promised] of CHANCES.entries())
      cameTrue[index] = (cameTrue[index] ?? 0) + Number(chance <= promised);
  }

  const { forecasts } = total.score();
  return {
    promised: PROMISED,
    finished_turns: finishedTurns,
    replayed_turns: replayedTurns,
    fewest: { to_forecast: FEWEST_TURNS, to_judge: FEWEST_TO_JUDGE },
    verdict: verdictOn(start.score()),
    total: total.score(),
    start: start.score(),
    mid_turn: midTurn.score(),
    reliability:
      forecasts > 0 ? CHANCES.map((promised, index) => ({ promised, actual: (cameTrue[index] ?? 0) / forecasts })) : [],
    by_project: byProject.scores(),
    by_source: bySource.scores(),
    by_elapsed: byElapsed.scores().sort((a, b) => Number(a.key) - Number(b.key)),
    etas: await scoreEtas(scope),
    guesses: scoreGuesses(guessed),
  };
}

function verdictOn({ forecasts, coverage }: Score): CalibrationVerdict {
  if (coverage === null || forecasts < FEWEST_TO_JUDGE) return "too-few";
  const twoStandardErrors = 2 * Math.sqrt((PROMISED * (1 - PROMISED)) / forecasts);
  if (Math.abs(coverage - PROMISED) <= TOLERANCE + twoStandardErrors) return "holds";
  return coverage < PROMISED ? "too-narrow" : "too-wide";
}

class Scorers {
  private readonly byKey = new Map<string, Scorer>();

  at(key: string): Scorer {
    const scorer = this.byKey.get(key) ?? new Scorer();
    this.byKey.set(key, scorer);
    return scorer;
  }

  scores(): KeyedScore[] {
    return [...this.byKey]
      .map(([key, scorer]) => ({ key, ...scorer.score() }))
      .sort((a, b) => b.forecasts - a.forecasts);
  }
}

function rowOf({ chat, startedAtMs, elapsedMs, leftMs, window: { p10Ms, p50Ms, p90Ms } }: ReplayedForecast): FlatRow {
  return {
    chat,
    started_at: iso(startedAtMs),
    elapsed_s: seconds(elapsedMs),
    p10_s: seconds(p10Ms),
    p50_s: seconds(p50Ms),
    p90_s: seconds(p90Ms),
    actual_s: seconds(leftMs),
  };
}

async function scoreEtas(scope: Scope): Promise<EtaScore[]> {
  const etas = await listEtaOutcomes(scope);
  return ["declared", "calibrated"].map((basis) => {
    const written = etas.filter((eta) => eta.basis === basis);
    const scored = written.flatMap(({ actual_s, min_s, max_s }) =>
      actual_s === null ? [] : { isEarly: actual_s < (min_s ?? 0), isLate: actual_s > (max_s ?? 0) },
    );
    const [early, late] = [
      scored.filter(({ isEarly }) => isEarly).length,
      scored.filter(({ isLate }) => isLate).length,
    ];
    return { basis, written: written.length, scored: scored.length, held: scored.length - early - late, early, late };
  });
}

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
