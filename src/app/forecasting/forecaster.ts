import { MINUTE_MS } from "../../core/format.js";
import type { TimeRange } from "../../core/time-range.js";
import { Forecaster } from "../../forecast/forecaster.js";
import { fromBase64, toBase64 } from "../../forecast/network.js";
import { MODEL_VERSION, SHIPPED_MODEL } from "../../forecast/shipped.js";
import { fingerprintFinishedTurns, listLatestFinishedTurns } from "../../store/finished-turns.js";
import type { Db } from "../../store/schema.js";
import { getMeta, ifWritable, setMeta } from "../../store/statements.js";
import { loadPastTurns } from "./past-turns.js";

/** The forecaster's memory fades, so a fresh one learns this many turns and no more, however long the history. */
const MOST_TURNS = 2000;

/** A turn that has just ended may yet be extended, so it is learned anew each time until this has passed. */
const SETTLING_MS = 10 * MINUTE_MS;

type Snapshot = {
  readonly model: number;
  readonly beforeMs: number;
  readonly fingerprint: string;
  readonly state: string;
};

/** The forecaster that has learned the turns which ended before `nowMs`. It goes on from a saved state if it can. */
export async function loadForecasterAt(db: Db, nowMs: number): Promise<Forecaster> {
  const saved: Snapshot | null = JSON.parse((await getMeta(db, "forecaster")) ?? "null");
  const isValid =
    saved?.model === MODEL_VERSION &&
    saved.beforeMs <= nowMs &&
    saved.fingerprint === (await fingerprintFinishedTurns(db, saved.beforeMs, MOST_TURNS));
  const forecaster = new Forecaster(SHIPPED_MODEL, isValid ? fromBase64(saved.state) : undefined);
  const endings = await listLatestFinishedTurns(db, isValid ? saved.beforeMs : 0, nowMs, MOST_TURNS);
  const pastTurns = await loadPastTurns(db, endings);
  const settled = pastTurns.filter(({ turn }) => turn.endedAtMs < nowMs - SETTLING_MS);
  for (const pastTurn of settled) forecaster.learn(pastTurn);
  const last = settled.at(-1);
  if (last) await save(db, forecaster, last.turn.endedAtMs + 1);
  for (const pastTurn of pastTurns.slice(settled.length)) forecaster.learn(pastTurn);
  return forecaster;
}

/** A forecaster that knows only the turns of these chats which ended in a range. */
export async function trainForecasterOn(
  db: Db,
  { startMs, endMs }: TimeRange,
  chats: readonly string[],
): Promise<Forecaster> {
  const forecaster = new Forecaster(SHIPPED_MODEL);
  for (const pastTurn of await loadPastTurns(db, await listLatestFinishedTurns(db, startMs, endMs, MOST_TURNS, chats)))
    forecaster.learn(pastTurn);
  return forecaster;
}

async function save(db: Db, { state }: Forecaster, beforeMs: number): Promise<void> {
  const fingerprint = await fingerprintFinishedTurns(db, beforeMs, MOST_TURNS);
  const snapshot: Snapshot = { model: MODEL_VERSION, beforeMs, fingerprint, state: toBase64(state) };
  await ifWritable(() => setMeta(db, "forecaster", JSON.stringify(snapshot)));
}
