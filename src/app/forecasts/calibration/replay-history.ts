/**
 * Replays the store's history through the forecaster. The result is saved, so that the next replay goes on from there.
 */

import { setImmediate } from "node:timers/promises";
import { hashKey } from "../../../core/hash.js";
import { HOUR_MS } from "../../../core/time/durations.js";
import { Forecaster } from "../../../forecast/forecaster.js";
import { fromBase64, MODEL_VERSION, SHIPPED_MODEL, toBase64 } from "../../../forecast/model.js";
import { Replay, type ReplayedForecast } from "../../../forecast/replay.js";
import {
  countFinishedTurns,
  type FinishedTurnTimes,
  listLatestFinishedTurns,
  loadSavedReplay,
  saveReplay,
} from "../../../store/queries/forecast-history.js";
import { ifWritable } from "../../../store/statements.js";
import type { Scope } from "../../scope/scope.js";
import { loadPastTurns } from "../../trained-forecaster.js";
import { attachFiledGuesses, type FiledGuess } from "./guess-file.js";

type Replayed = {
  readonly finishedTurns: number;
  readonly replayedTurns: number;
  readonly forecasts: readonly ReplayedForecast[];
};

/** The most turns that are replayed. The oldest beyond that are left out. */
const MOST_TURNS = 15_000;
/** Old turns are left out in blocks of this size, since the replay must start over whenever its first turn changes. */
const TURNS_PER_DROP = 5000;
const TURNS_PER_PROGRESS_REPORT = 50;

/**
 * Forecasts are not saved for a turn that began within this time of the latest turn's end, since such a turn may still
 * be running, or be extended later.
 */
const SETTLING_MS = 6 * HOUR_MS;

export async function replayHistory({ store: { db }, host }: Scope, guesses: readonly FiledGuess[]): Promise<Replayed> {
  const finishedTurns = await countFinishedTurns(db);
  const drops = Math.max(0, Math.ceil((finishedTurns - MOST_TURNS) / TURNS_PER_DROP));
  const replayedTurns = finishedTurns - drops * TURNS_PER_DROP;
  const turnTimes = (await listLatestFinishedTurns(db, 0, Infinity, replayedTurns)).reverse();

  // Guesses from a file change the forecasts, so a replay with them neither uses the saved one nor replaces it.
  const usesSavedReplay = guesses.length === 0;
  const saved = usesSavedReplay ? await loadSavedReplay<ReplayedForecast>(db) : undefined;
  const resumed = saved && saved.fingerprint === fingerprintTurns(turnTimes, saved.untilMs) ? saved : undefined;
  const fromMs = resumed?.untilMs ?? 0;
  const learned = turnTimes.filter(({ ended_at_ms }) => ended_at_ms < fromMs);
  const storedTurns = await loadPastTurns(db, turnTimes.slice(learned.length));
  const pastTurns = attachFiledGuesses(storedTurns, guesses, host.warn);

  const replay = new Replay(
    new Forecaster(SHIPPED_MODEL, resumed && fromBase64(resumed.state)),
    learned.map(({ started_at_ms, ended_at_ms }) => ended_at_ms - started_at_ms),
  );
  let turns = 0;
  const replayBetween = async (startMs: number, endMs: number): Promise<ReplayedForecast[]> => {
    const forecasts: ReplayedForecast[] = [];
    for (const forecast of replay.over(pastTurns, { startMs, endMs })) {
      forecasts.push(forecast);
      if (forecast.elapsedMs > 0) continue;
      turns++;
      if (turns % TURNS_PER_PROGRESS_REPORT !== 0) continue;
      host.onProgress?.("Replaying forecasts", turns / pastTurns.length);
      // A long replay must not hold up a server's other answers.
      await setImmediate();
    }
    return forecasts;
  };
  const untilMs = Math.max(fromMs, Math.min(turnTimes.at(-1)?.ended_at_ms ?? 0, host.now()) - SETTLING_MS);
  const settled = await replayBetween(fromMs, untilMs);
  if (usesSavedReplay && settled.length > 0) {
    const fingerprint = fingerprintTurns(turnTimes, untilMs);
    const state = toBase64(replay.forecaster.state);
    await ifWritable(() => saveReplay(db, { untilMs, fingerprint, state, forecasts: settled }, resumed));
  }
  const recent = await replayBetween(untilMs, Infinity);
  host.onProgress?.("Replaying forecasts", 1);
  return { finishedTurns, replayedTurns, forecasts: [...(resumed?.forecasts ?? []), ...settled, ...recent] };
}

/**
 * A hash that changes with the model, and whenever a turn that began before `beforeMs` is added, removed or altered.
 */
function fingerprintTurns(turnTimes: readonly FinishedTurnTimes[], beforeMs: number): number {
  return turnTimes.reduce(
    (hash, { chat, started_at_ms, ended_at_ms }) =>
      started_at_ms < beforeMs ? hashKey(`${chat} ${started_at_ms} ${ended_at_ms}`, hash) : hash,
    hashKey(`${MODEL_VERSION}`),
  );
}
