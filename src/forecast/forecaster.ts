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

/** With fewer, P10 and P90 rest on a turn or two each, and the answer is unknown. */
export const FEWEST_TURNS = 20;

/** The moments of a turn at which forecasts are scored. */
const CHECKPOINTS_MS = [0, 30_000, 60_000, 120_000, 300_000, 600_000];

export function listCheckpoints(pastTurn: PastTurn): number[] {
  return CHECKPOINTS_MS.filter((elapsedMs) => elapsedMs < pastTurnLengthMs(pastTurn));
}

/**
 * Recalibration is online quantile tracking: after each outcome, a quantile's shift moves by this many log seconds times
 * (its level − whether the outcome fell below it), and so rests where the level holds. A project's adds to the person's.
 */
const SHIFT_RATE = { person: 0.03, project: 0.02 };
/** A turn has several checkpoints after its start, which say much the same. */
const MID_TURN_WEIGHT = 0.5;

/** A record begins with how many windows were made, and how many held. */
const TALLY = 2;
/** For forecasts at the start, and again for those mid-turn: a tally, and a shift for each level. */
const HALF = TALLY + LEVELS.length;
const [MOST_PROJECTS, MOST_MODELS] = [64, 16];
const SIZES = [
  2 * HALF,
  RecentRecords.sizeOf(MOST_PROJECTS, 2 * HALF),
  RecentRecords.sizeOf(MOST_MODELS, TALLY + GUESS_SUMS),
] as const;
const STATISTICS_AT = SIZES[0] + SIZES[1] + SIZES[2];

/** A guess counts in full until the turn has outlasted all but this share of what it led one to expect. */
const OUTLASTED = 0.1;

/** The one forecaster: replay, `estimate` and the live commands all learn and predict through it. */
export class Forecaster {
  static readonly SIZE = STATISTICS_AT + TurnStatistics.SIZE + 2 * Correction.SIZE;
  readonly statistics: TurnStatistics;
  private readonly person: Float32Array;
  private readonly projects: RecentRecords;
  private readonly guessers: RecentRecords;
  private readonly corrections: Readonly<Record<"start" | "midTurn", Correction>>;

  /** `state` is all that it has learned. */
  constructor(
    private readonly model: Model,
    readonly state: Float32Array = new Float32Array(Forecaster.SIZE),
  ) {
    this.person = state.subarray(0, SIZES[0]);
    this.projects = new RecentRecords(state.subarray(SIZES[0], SIZES[0] + SIZES[1]), 2 * HALF);
    this.guessers = new RecentRecords(state.subarray(SIZES[0] + SIZES[1], STATISTICS_AT), TALLY + GUESS_SUMS);
    this.statistics = new TurnStatistics(state.subarray(STATISTICS_AT));
    this.corrections = {
      start: new Correction(state.subarray(-2 * Correction.SIZE)),
      midTurn: new Correction(state.subarray(-Correction.SIZE)),
    };
  }

  /** From history and the agent's latest guess. Null until it has learned `FEWEST_TURNS`. */
  forecast(moment: ForecastInput): Distribution | null {
    const [now, guess] = [this.fromHistory(moment), findGuessAt(moment)];
    if (!now || !guess) return now;
    const passedMs = moment.context.startedAtMs + moment.elapsedMs - guess.atMs;
    const then =
      passedMs > 0 ? new Distribution(this.logs({ ...moment, elapsedMs: moment.elapsedMs - passedMs })) : now;
    const { guessed, narrowing } = this.withGuess(then, guess);
    // The turn's steps since the guess add to it, in so far as the guess left anything open.
    const [left, unguessed] = [guessed.after(passedMs).logs, then.after(passedMs).logs];
    const trust = Math.min(1, (1 - guessed.chanceWithin(passedMs)) / OUTLASTED);
    return new Distribution(
      now.logs.map(
        (log, index) =>
          trust * ((left[index] ?? 0) + narrowing ** 2 * (log - (unguessed[index] ?? 0))) + (1 - trust) * log,
      ),
    );
  }

  fromHistory(moment: ForecastInput): Distribution | null {
    return this.statistics.turns < FEWEST_TURNS ? null : new Distribution(this.logs(moment));
  }

  /** The share of such windows that held: with this model's guesses, or else in this project, or else in all. Null while they are few. */
  coverage(moment: ForecastInput): number | null {
    const [guess, { project }] = [findGuessAt(moment), moment.context];
    const [made = 0, held = 0] = guess
      ? this.guessers.read(guess.model)
      : halfFor(moment, project ? this.projects.read(project) : this.person);
    return made < FEWEST_TURNS ? null : held / made;
  }

  /** Takes finished turns in the order in which they ended. Each is forecast before it is learned. */
  learn(pastTurn: PastTurn): void {
    if (this.statistics.turns >= FEWEST_TURNS) {
      // A turn with many guesses must not outvote the others.
      const guesses = listScorableGuesses(pastTurn);
      for (const guess of guesses.filter((_, index) => index === 0 || index === guesses.length - 1))
        this.learnGuess(pastTurn, guess);
      for (const elapsedMs of listCheckpoints(pastTurn))
        this.recalibrate({ context: pastTurn, elapsedMs }, pastTurnLengthMs(pastTurn) - elapsedMs);
    }
    this.statistics.learn(pastTurn);
  }

  private recalibrate(moment: ForecastInput, leftMs: number): void {
    const features = computeFeatures(moment, this.statistics, this.model);
    const [logs, { project }, weight] = [
      this.logs(moment, features),
      moment.context,
      moment.elapsedMs > 0 ? MID_TURN_WEIGHT : 1,
    ];
    const errors = LEVELS.map((level, index) => level - Number(logSeconds(leftMs) < (logs[index] ?? 0)));
    const inner = errors.slice(1, -1);
    this.correctionFor(moment).learn(features.values, sum(inner) / inner.length, weight);
    const move = (record: Float32Array, rate: number): void => {
      const half = halfFor(moment, record);
      tally(half, new Distribution(logs), leftMs);
      for (const [index, error] of errors.entries())
        half[TALLY + index] = (half[TALLY + index] ?? 0) + weight * rate * error;
    };
    move(this.person, SHIFT_RATE.person);
    if (project) move(this.projects.open(project), SHIFT_RATE.project);
  }

  private learnGuess(pastTurn: PastTurn, guess: Guess): void {
    const then = new Distribution(this.logs({ context: pastTurn, elapsedMs: guess.atMs - pastTurn.startedAtMs }));
    const [leftMs, median] = [pastTurn.turn.endedAtMs - guess.atMs, logSeconds(then.quantileMs(0.5))];
    const record = this.guessers.open(guess.model ?? "");
    tally(record, this.withGuess(then, guess).guessed, leftMs);
    learnGuess(record.subarray(TALLY), logSeconds(guess.leftMs) - median, logSeconds(leftMs) - median);
  }

  private withGuess(history: Distribution, { leftMs, model }: Guess): { guessed: Distribution; narrowing: number } {
    const lead = logSeconds(leftMs) - logSeconds(history.quantileMs(0.5));
    const adjustment = weighGuess(this.guessers.read(model).subarray(TALLY), lead, this.model.guessPrior);
    return { guessed: applyAdjustment(history, adjustment), narrowing: adjustment.narrowing };
  }

  private correctionFor({ elapsedMs }: ForecastInput): Correction {
    return this.corrections[elapsedMs > 0 ? "midTurn" : "start"];
  }

  private logs(
    moment: ForecastInput,
    { anchor, values } = computeFeatures(moment, this.statistics, this.model),
  ): number[] {
    const centre = anchor + this.correctionFor(moment).of(values);
    const { project } = moment.context;
    const halves = [this.person, ...(project ? [this.projects.read(project)] : [])].map((record) =>
      halfFor(moment, record),
    );
    return runNetwork(this.model.network, values).map((output, index) =>
      halves.reduce((log, half) => log + (half[TALLY + index] ?? 0), centre + output),
    );
  }
}

/** The guess that holds at a moment. With no model known, it is taken to be of the one that guessed last. */
export function findGuessAt({ context, elapsedMs, guessMs }: ForecastInput): Guess | undefined {
  const { turn, chatSoFar, startedAtMs } = context;
  const atMs = startedAtMs + elapsedMs;
  const guess: Guess | undefined =
    guessMs === undefined ? listGuesses(context).findLast((one) => one.atMs <= atMs) : { atMs, leftMs: guessMs };
  return guess && { ...guess, model: guess.model ?? (turn && findTurnModel(turn)) ?? chatSoFar?.model ?? undefined };
}

/** Those that can be scored. */
export function listScorableGuesses(pastTurn: PastTurn): Guess[] {
  const { turn, startedAtMs } = pastTurn;
  return listGuesses(pastTurn).flatMap(
    (guess) =>
      (isAheadOfEnd(guess, turn) && findGuessAt({ context: pastTurn, elapsedMs: guess.atMs - startedAtMs })) || [],
  );
}

function halfFor({ elapsedMs }: ForecastInput, record: Float32Array): Float32Array {
  return elapsedMs > 0 ? record.subarray(HALF) : record.subarray(0, HALF);
}

function tally(record: Float32Array, forecast: Distribution, leftMs: number): void {
  const [{ p10Ms, p90Ms }, [made = 0, held = 0]] = [forecast.window(), record];
  record.set([made + 1, held + Number(p10Ms <= leftMs && leftMs <= p90Ms)]);
}
