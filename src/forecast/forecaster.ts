/**
 * The forecaster works in three steps. A pretrained network predicts quantiles from the features of a turn. Corrections
 * learned from the person's history adjust them. The agent's own guess, if any, then shifts them, in proportion to how
 * well that model's earlier guesses predicted the outcome.
 */

import type { Guess } from "../core/events.js";
import { sum } from "../core/statistics.js";
import { logSeconds } from "../core/turns/chat-so-far.js";
import { isAheadOfEnd } from "../core/turns/guesses.js";
import { findTurnModel } from "../core/turns/turn.js";
import { Distribution, LEVELS } from "./distribution.js";
import { computeFeatures, type ForecastInput } from "./features.js";
import { applyAdjustment, GUESS_SUMS, learnGuess, weighGuess } from "./guess-weight.js";
import { Correction, RecentRecords } from "./learners.js";
import { type Model, runNetwork } from "./model.js";
import { listGuesses, type PastTurn, pastTurnLengthMs } from "./past-turn.js";
import { TurnStatistics } from "./turn-statistics.js";

/** The fewest finished turns from which to forecast. With fewer, P10 and P90 would rest on a turn or two each. */
export const FEWEST_TURNS = 20;
/** Coverage, the share of past windows that contained the outcome, is reported only once this many have been scored. */
export const FEWEST_WINDOWS = 20;

/** The moments of a turn, as time since its start, at which forecasts are scored and learned from. */
const CHECKPOINTS_MS = [0, 30_000, 60_000, 120_000, 300_000, 600_000];

/**
 * The learning rates of recalibration, which is online quantile tracking. After each outcome, a quantile's shift moves
 * by rate × (level − 1) log seconds if the outcome fell below the quantile, and otherwise by rate × level. The shift
 * therefore settles where the share of outcomes below the quantile equals its level. A project's shift is added to the
 * person's.
 */
const SHIFT_RATE = { person: 0.03, project: 0.02 };

/**
 * The learning weight of a mid-turn checkpoint, where a turn's start has 1. It is lower because one turn has several
 * such checkpoints, which carry much the same information.
 */
const MID_TURN_WEIGHT = 0.5;

/**
 * A guess counts in full while, by that guess, the turn had at least this chance of lasting until now. Below that, its
 * weight falls in proportion to the chance.
 */
const FULL_TRUST_CHANCE = 0.1;

// The layout of the saved state. In order: the person's calibration, each project's, each guessing model's record, the
// turn statistics, and the two corrections.

/** A tally is two numbers: how many windows were forecast, and how many of those contained the outcome. */
const TALLY_SIZE = 2;
/** A stage is a turn's start, or mid-turn. Its calibration is a tally, and then a shift for each level. */
const STAGE_SIZE = TALLY_SIZE + LEVELS.length;
const CALIBRATION_SIZE = 2 * STAGE_SIZE;
/** A guessing model's record is a tally, and then the sums of `guess-weight.ts`. */
const GUESSER_SIZE = TALLY_SIZE + GUESS_SUMS;
const MOST_PROJECTS = 64;
const MOST_GUESSERS = 16;
const PROJECTS_OFFSET = CALIBRATION_SIZE;
const GUESSERS_OFFSET = PROJECTS_OFFSET + RecentRecords.sizeOf(MOST_PROJECTS, CALIBRATION_SIZE);
const STATISTICS_OFFSET = GUESSERS_OFFSET + RecentRecords.sizeOf(MOST_GUESSERS, GUESSER_SIZE);

/** The one forecaster: replay, `estimate` and the live commands all learn and predict through it. */
export class Forecaster {
  static readonly SIZE = STATISTICS_OFFSET + TurnStatistics.SIZE + 2 * Correction.SIZE;
  readonly statistics: TurnStatistics;
  private readonly person: Float32Array;
  private readonly projects: RecentRecords;
  private readonly guessers: RecentRecords;
  private readonly corrections: Readonly<Record<"start" | "midTurn", Correction>>;

  /** `state` holds all that the forecaster has learned. Learning changes it in place. */
  constructor(
    private readonly model: Model,
    readonly state: Float32Array = new Float32Array(Forecaster.SIZE),
  ) {
    this.person = state.subarray(0, PROJECTS_OFFSET);
    this.projects = new RecentRecords(state.subarray(PROJECTS_OFFSET, GUESSERS_OFFSET), CALIBRATION_SIZE);
    this.guessers = new RecentRecords(state.subarray(GUESSERS_OFFSET, STATISTICS_OFFSET), GUESSER_SIZE);
    this.statistics = new TurnStatistics(state.subarray(STATISTICS_OFFSET));
    this.corrections = {
      start: new Correction(state.subarray(-2 * Correction.SIZE)),
      midTurn: new Correction(state.subarray(-Correction.SIZE)),
    };
  }

  /** Forecasts from history and the agent's latest guess. Null until `FEWEST_TURNS` have been learned. */
  forecast(moment: ForecastInput): Distribution | null {
    const historyNow = this.fromHistory(moment);
    const guess = findGuessAt(moment);
    if (!historyNow || !guess) return historyNow;

    // The guess is combined with the forecast that history gave when the guess was made. That forecast, with and
    // without the guess, is then conditioned on the turn having lasted until now.
    const passedMs = moment.context.startedAtMs + moment.elapsedMs - guess.atMs;
    const historyThen =
      passedMs > 0
        ? new Distribution(this.predictLogs({ ...moment, elapsedMs: moment.elapsedMs - passedMs }))
        : historyNow;
    const { guessed, narrowing } = this.applyGuess(historyThen, guess);
    const agedWithGuess = guessed.after(passedMs).logs;
    const agedWithoutGuess = historyThen.after(passedMs).logs;
    const trust = Math.min(1, (1 - guessed.chanceWithin(passedMs)) / FULL_TRUST_CHANCE);
    const logs = historyNow.logs.map((log, index) => {
      // The turn's steps since the guess have moved history's forecast by `shownSince`. That change is added too,
      // scaled by the share of the variance that the guess did not explain.
      const shownSince = log - (agedWithoutGuess[index] ?? 0);
      const withGuess = (agedWithGuess[index] ?? 0) + narrowing ** 2 * shownSince;
      return trust * withGuess + (1 - trust) * log;
    });
    return new Distribution(logs);
  }

  /** Forecasts without any guess. Null until `FEWEST_TURNS` have been learned. */
  fromHistory(moment: ForecastInput): Distribution | null {
    return this.statistics.turns < FEWEST_TURNS ? null : new Distribution(this.predictLogs(moment));
  }

  /**
   * The share of earlier windows that contained the outcome, among those like this moment's (see `findTally`). Null
   * until `FEWEST_WINDOWS` have been scored.
   */
  coverage(moment: ForecastInput): number | null {
    const [made = 0, held = 0] = this.findTally(moment);
    return made < FEWEST_WINDOWS ? null : held / made;
  }

  /**
   * Learns from a finished turn. The turn is forecast first, to measure the errors. Turns must come in the order in
   * which they ended.
   */
  learn(pastTurn: PastTurn): void {
    if (this.statistics.turns >= FEWEST_TURNS) {
      // Only a turn's first and last guess are learned from, so that a turn with many guesses does not outweigh other
      // turns.
      const guesses = listScorableGuesses(pastTurn);
      for (const [index, guess] of guesses.entries()) {
        if (index === 0 || index === guesses.length - 1) this.learnFromGuess(pastTurn, guess);
      }
      for (const elapsedMs of listCheckpoints(pastTurn)) {
        this.recalibrate({ context: pastTurn, elapsedMs }, pastTurnLengthMs(pastTurn) - elapsedMs);
      }
    }
    this.statistics.learn(pastTurn);
  }

  /** The record whose tally applies to a moment: the guessing model's, or else the project's, or else the person's. */
  private findTally(moment: ForecastInput): Float32Array {
    const guess = findGuessAt(moment);
    if (guess) return this.guessers.read(guess.model);
    const { project } = moment.context;
    return selectStage(project ? this.projects.read(project) : this.person, moment);
  }

  /**
   * Moves the correction and the shifts towards the real outcome. `leftMs` is the time that was really left at
   * `moment`.
   */
  private recalibrate(moment: ForecastInput, leftMs: number): void {
    const features = computeFeatures(moment, this.statistics, this.model);
    const logs = this.predictLogs(moment, features);
    const weight = moment.elapsedMs > 0 ? MID_TURN_WEIGHT : 1;
    const errors = LEVELS.map((level, index) => level - Number(logSeconds(leftMs) < (logs[index] ?? 0)));
    const innerErrors = errors.slice(1, -1);
    this.selectCorrection(moment).learn(features.values, sum(innerErrors) / innerErrors.length, weight);

    const moveShifts = (calibration: Float32Array, rate: number): void => {
      const stage = selectStage(calibration, moment);
      addToTally(stage, new Distribution(logs), leftMs);
      for (const [index, error] of errors.entries()) {
        stage[TALLY_SIZE + index] = (stage[TALLY_SIZE + index] ?? 0) + weight * rate * error;
      }
    };
    moveShifts(this.person, SHIFT_RATE.person);
    const { project } = moment.context;
    if (project) moveShifts(this.projects.open(project), SHIFT_RATE.project);
  }

  private learnFromGuess(pastTurn: PastTurn, guess: Guess): void {
    const moment = { context: pastTurn, elapsedMs: guess.atMs - pastTurn.startedAtMs };
    const history = new Distribution(this.predictLogs(moment));
    const leftMs = pastTurn.turn.endedAtMs - guess.atMs;
    const medianLog = logSeconds(history.quantileMs(0.5));
    const record = this.guessers.open(guess.model ?? "");
    addToTally(record, this.applyGuess(history, guess).guessed, leftMs);
    learnGuess(record.subarray(TALLY_SIZE), logSeconds(guess.leftMs) - medianLog, logSeconds(leftMs) - medianLog);
  }

  private applyGuess(history: Distribution, { leftMs, model }: Guess): { guessed: Distribution; narrowing: number } {
    const logGuessOverMedian = logSeconds(leftMs) - logSeconds(history.quantileMs(0.5));
    const adjustment = weighGuess(
      this.guessers.read(model).subarray(TALLY_SIZE),
      logGuessOverMedian,
      this.model.guessPrior,
    );
    return { guessed: applyAdjustment(history, adjustment), narrowing: adjustment.narrowing };
  }

  private selectCorrection({ elapsedMs }: ForecastInput): Correction {
    return this.corrections[elapsedMs > 0 ? "midTurn" : "start"];
  }

  /**
   * The forecast in log seconds at each of `LEVELS`: the sum of the anchor, the correction, the network's output and
   * the calibration's shifts.
   */
  private predictLogs(
    moment: ForecastInput,
    features = computeFeatures(moment, this.statistics, this.model),
  ): number[] {
    const centre = features.anchor + this.selectCorrection(moment).predict(features.values);
    const stages = [selectStage(this.person, moment)];
    const { project } = moment.context;
    if (project) stages.push(selectStage(this.projects.read(project), moment));
    return runNetwork(this.model.network, features.values).map((output, index) => {
      let log = centre + output;
      for (const stage of stages) log += stage[TALLY_SIZE + index] ?? 0;
      return log;
    });
  }
}

/** The checkpoints that a turn reached before it ended. */
export function listCheckpoints(pastTurn: PastTurn): number[] {
  return CHECKPOINTS_MS.filter((elapsedMs) => elapsedMs < pastTurnLengthMs(pastTurn));
}

/**
 * The latest guess at a moment. A guess that names no model gets the turn's model, or else the chat's. If those are
 * unknown too, `model` stays undefined, and the forecaster uses the record of the model whose guess it learned from
 * last.
 */
export function findGuessAt({ context, elapsedMs, guessMs }: ForecastInput): Guess | undefined {
  const { turn, chatSoFar, startedAtMs } = context;
  const atMs = startedAtMs + elapsedMs;
  const guess: Guess | undefined =
    guessMs === undefined ? listGuesses(context).findLast((one) => one.atMs <= atMs) : { atMs, leftMs: guessMs };
  if (!guess) return undefined;
  const model = guess.model ?? (turn ? findTurnModel(turn) : null) ?? chatSoFar?.model ?? undefined;
  return { ...guess, model };
}

/** The guesses that came before a turn's end, each with its model filled in. */
export function listScorableGuesses(pastTurn: PastTurn): Guess[] {
  return listGuesses(pastTurn)
    .filter((guess) => isAheadOfEnd(guess, pastTurn.turn))
    .map((guess) => findGuessAt({ context: pastTurn, elapsedMs: guess.atMs - pastTurn.startedAtMs }))
    .filter((guess) => guess !== undefined);
}

/** The part of a calibration that is for this moment: a turn's start, or mid-turn. */
function selectStage(calibration: Float32Array, { elapsedMs }: ForecastInput): Float32Array {
  return elapsedMs > 0 ? calibration.subarray(STAGE_SIZE) : calibration.subarray(0, STAGE_SIZE);
}

/** Counts one more window in the tally at the start of `record`. */
function addToTally(record: Float32Array, forecast: Distribution, leftMs: number): void {
  const { p10Ms, p90Ms } = forecast.window();
  const [made = 0, held = 0] = record;
  const hasHeld = p10Ms <= leftMs && leftMs <= p90Ms;
  record.set([made + 1, hasHeld ? held + 1 : held]);
}
