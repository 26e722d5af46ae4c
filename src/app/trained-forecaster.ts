import { groupBy } from "../core/collections.js";
import type { Tail } from "../core/tail.js";
import { MINUTE_MS } from "../core/time/durations.js";
import type { TimeRange } from "../core/time/range.js";
import { isFinished } from "../core/turns/turn.js";
import { Forecaster } from "../forecast/forecaster.js";
import { fromBase64, MODEL_VERSION, SHIPPED_MODEL, toBase64 } from "../forecast/model.js";
import { listPastTurns, type PastTurn } from "../forecast/past-turn.js";
import { inOrderOfEnding } from "../forecast/replay.js";
import { loadTailsOrChats } from "../store/derivation/tails.js";
import {
  type FinishedTurnTimes,
  fingerprintFinishedTurns,
  listLatestFinishedTurns,
} from "../store/queries/forecast-history.js";
import type { Db } from "../store/schema.js";
import { getMeta, ifWritable, setMeta } from "../store/statements.js";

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

/** Those turns with their events, in the order in which they ended. */
export async function loadPastTurns(db: Db, endings: readonly FinishedTurnTimes[]): Promise<PastTurn[]> {
  const wanted = groupBy(endings, ({ chat }) => chat);
  const isEnough = ({ id, head }: Tail): boolean =>
    (wanted.get(id) ?? []).every(({ ordinal }) => ordinal >= head.turns);
  const found: PastTurn[] = [];
  for await (const chat of loadTailsOrChats(db, [...wanted.keys()], isEnough)) {
    const ordinals = new Set(wanted.get(chat.id)?.map(({ ordinal }) => ordinal - (chat.head?.turns ?? 0)));
    for (const [index, pastTurn] of listPastTurns(chat).pastTurns.entries())
      if (ordinals.has(index) && isFinished(pastTurn.turn)) found.push(pastTurn);
  }
  return inOrderOfEnding(found);
}

export async function loadLatestPastTurns(
  db: Db,
  beforeMs: number,
  most = Number.MAX_SAFE_INTEGER,
  chats?: readonly string[],
): Promise<PastTurn[]> {
  return loadPastTurns(db, await listLatestFinishedTurns(db, 0, beforeMs, most, chats));
}
