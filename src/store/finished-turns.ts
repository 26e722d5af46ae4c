import { sql } from "kysely";
import type { Db } from "./schema.js";
import { anyOf } from "./statements.js";

export type FinishedTurnTimes = {
  readonly chat: string;
  readonly ordinal: number;
  readonly started_at_ms: number;
  readonly ended_at_ms: number;
};

const IS_CITED = sql<boolean>`finished = 1 and +chat not in hidden_chats
  and +location in (select location from projects where name is not null)`;

/** The latest finished turns that ended from `fromMs` and before `beforeMs`, the latest first. */
export function listLatestFinishedTurns(
  db: Db,
  fromMs: number,
  beforeMs: number,
  most: number,
  chats?: readonly string[],
): Promise<FinishedTurnTimes[]> {
  // The plus keeps SQLite on the index of endings, where it would else read and sort every turn of the chats.
  return db
    .selectFrom("turns")
    .select(["chat", "ordinal", "started_at_ms", "ended_at_ms"])
    .where(IS_CITED)
    .$if(chats !== undefined, (query) => query.where(sql`+chat`, "in", anyOf(chats ?? [])))
    .where("ended_at_ms", ">=", fromMs)
    .where("ended_at_ms", "<", beforeMs)
    .orderBy("ended_at_ms", "desc")
    .limit(most)
    .execute();
}

export async function countFinishedTurns(db: Db): Promise<number> {
  const all = db.selectFrom("turns").select(({ fn }) => fn.countAll<number>().as("turns"));
  return (await all.where(IS_CITED).executeTakeFirstOrThrow()).turns;
}

/** Changes whenever one of the last `most` finished turns before a moment is added, removed or altered. */
export async function fingerprintFinishedTurns(db: Db, beforeMs: number, most: number): Promise<string> {
  const latest = db
    .selectFrom("turns")
    .select(["started_at_ms", "ended_at_ms"])
    .where(IS_CITED)
    .where("ended_at_ms", "<", beforeMs)
    .orderBy("ended_at_ms", "desc")
    .limit(most);
  const totals = await db
    .selectFrom(latest.as("latest"))
    .select(({ fn }) => [fn.sum("started_at_ms").as("starts"), fn.sum("ended_at_ms").as("ends")])
    .executeTakeFirst();
  return `${totals?.starts} ${totals?.ends}`;
}
