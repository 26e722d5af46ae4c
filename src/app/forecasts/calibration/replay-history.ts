/** The replay of the store's history. Its forecasts are kept, so that the next replay goes on where it stopped. */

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

/** Beyond this many turns the oldest are left out, a step at a time, so that the replay seldom starts anew. */
const TURNS = { most: 15_000, step: 5000 };

/** A turn that began this shortly before the last ending may yet end or be extended, so it is replayed each time. */
const SETTLING_MS = 6 * HOUR_MS;

export async function replayHistory({ store: { db }, host }: Scope, guesses: readonly FiledGuess[]): Promise<Replayed> {
  const finishedTurns = await countFinishedTurns(db);
  const replayedTurns = finishedTurns - TURNS.step * Math.max(0, Math.ceil((finishedTurns - TURNS.most) / TURNS.step));
  const endings = (await listLatestFinishedTurns(db, 0, Infinity, replayedTurns)).reverse();
  const isPlain = guesses.length === 0;
  const saved = isPlain ? await loadSavedReplay<ReplayedForecast>(db) : undefined;
  const kept = saved && saved.fingerprint === fingerprintOf(endings, saved.untilMs) ? saved : undefined;
  const fromMs = kept?.untilMs ?? 0;
  const learned = endings.filter(({ ended_at_ms }) => ended_at_ms < fromMs);
  const storedTurns = await loadPastTurns(db, endings.slice(learned.length));
  const pastTurns = attachFiledGuesses(storedTurns, guesses, host.warn);

  const replay = new Replay(
    new Forecaster(SHIPPED_MODEL, kept && fromBase64(kept.state)),
    learned.map(({ started_at_ms, ended_at_ms }) => ended_at_ms - started_at_ms),
  );
  let turns = 0;
  const forecastsIn = async (startMs: number, endMs: number): Promise<ReplayedForecast[]> => {
    const forecasts: ReplayedForecast[] = [];
    for (const forecast of replay.over(pastTurns, { startMs, endMs })) {
      forecasts.push(forecast);
      if (forecast.elapsedMs > 0 || ++turns % 50 > 0) continue;
      host.onProgress?.("Replaying forecasts", turns / pastTurns.length);
      // A long replay must not hold up a server's other answers.
      await setImmediate();
    }
    return forecasts;
  };
  const untilMs = Math.max(fromMs, Math.min(endings.at(-1)?.ended_at_ms ?? 0, host.now()) - SETTLING_MS);
  const settled = await forecastsIn(fromMs, untilMs);
  if (isPlain && settled.length > 0) {
    const [fingerprint, state] = [fingerprintOf(endings, untilMs), toBase64(replay.forecaster.state)];
    await ifWritable(() => saveReplay(db, { untilMs, fingerprint, state, forecasts: settled }, kept));
  }
  const recent = await forecastsIn(untilMs, Infinity);
  host.onProgress?.("Replaying forecasts", 1);
  return { finishedTurns, replayedTurns, forecasts: [...(kept?.forecasts ?? []), ...settled, ...recent] };
}

/** Changes with the model, and whenever a turn that began before a moment is added, removed or altered. */
function fingerprintOf(endings: readonly FinishedTurnTimes[], beforeMs: number): number {
  return endings.reduce(
    (hash, { chat, started_at_ms, ended_at_ms }) =>
      started_at_ms < beforeMs ? hashKey(`${chat} ${started_at_ms} ${ended_at_ms}`, hash) : hash,
    hashKey(`${MODEL_VERSION}`),
  );
}
