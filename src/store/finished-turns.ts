import { sql } from "kysely";
import { isFinished } from "../core/turns.js";
import { type PastTurn, pastTurnsOf } from "../forecast/past-turn.js";
import { inOrderOfEnding } from "../forecast/replay.js";
import { loadChats } from "./load-chats.js";
import type { Db } from "./schema.js";
import { anyOf } from "./statements.js";

export type Ending = { readonly chat: string; readonly ordinal: number; readonly ended_at_ms: number };

/** The latest finished turns that ended from `fromMs` and before `beforeMs`, the latest first. */
export function latestEndings(
  db: Db,
  fromMs: number,
  beforeMs: number,
  most: number,
  chats?: readonly string[],
): Promise<Ending[]> {
  // The plus keeps SQLite on the index of endings, where it would else read and sort every turn of the chats.
  return db
    .selectFrom("turns")
    .select(["chat", "ordinal", "ended_at_ms"])
    .where((where) => where("finished", "=", where.lit(1)))
    .$if(chats !== undefined, (query) => query.where(sql`+chat`, "in", anyOf(chats ?? [])))
    .where("ended_at_ms", ">=", fromMs)
    .where("ended_at_ms", "<", beforeMs)
    .orderBy("ended_at_ms", "desc")
    .limit(most)
    .execute();
}

/** Changes whenever one of the last `most` finished turns before a moment is added, removed or altered. */
export async function fingerprintBefore(db: Db, beforeMs: number, most: number): Promise<string> {
  const latest = db
    .selectFrom("turns")
    .select(["started_at_ms", "ended_at_ms"])
    .where((where) => where("finished", "=", where.lit(1)))
    .where("ended_at_ms", "<", beforeMs)
    .orderBy("ended_at_ms", "desc")
    .limit(most);
  const totals = await db
    .selectFrom(latest.as("latest"))
    .select(({ fn }) => [fn.sum("started_at_ms").as("starts"), fn.sum("ended_at_ms").as("ends")])
    .executeTakeFirst();
  return `${totals?.starts} ${totals?.ends}`;
}

/** Those turns with their events, in the order in which they ended. */
export async function pastTurnsAt(db: Db, endings: readonly Ending[]): Promise<PastTurn[]> {
  const wanted = new Set(endings.map(({ chat, ordinal }) => `${ordinal} ${chat}`));
  const found: PastTurn[] = [];
  for await (const chat of loadChats(db, [...new Set(endings.map(({ chat }) => chat))])) {
    for (const [ordinal, pastTurn] of pastTurnsOf(chat).pastTurns.entries()) {
      if (wanted.has(`${ordinal} ${chat.id}`) && isFinished(pastTurn.turn)) found.push(pastTurn);
    }
  }
  return inOrderOfEnding(found);
}

export async function latestPastTurns(
  db: Db,
  beforeMs: number,
  most = Number.MAX_SAFE_INTEGER,
  chats?: readonly string[],
): Promise<PastTurn[]> {
  return pastTurnsAt(db, await latestEndings(db, 0, beforeMs, most, chats));
}
