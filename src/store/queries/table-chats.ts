/**
 * The queries by which an import finds the stored chats that a table (a CSV file of events) may continue or correct.
 */

import { TABLE_THREAD } from "../../core/events.js";
import { NAMESAKE_INFIX } from "../../core/tables/chat-identity.js";
import { TABLE_SOURCE } from "../../core/thread-traits.js";
import type { Db } from "../schema.js";

/** The chats that were given an id such as `1~table2`, because another chat already had the id in their table. */
export async function listRenamedChats(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom("threads")
    .select("chat")
    .where("name", "=", TABLE_THREAD)
    .where("chat", "like", `%${NAMESAKE_INFIX}%`)
    .execute();
  return rows.map(({ chat }) => chat);
}

/** The chats that are known from tables alone, and may have a row between `firstMs` and `lastMs`. */
export async function listTableChatsDuring(db: Db, firstMs: number, lastMs: number): Promise<string[]> {
  const rows = await db
    .selectFrom("chats")
    .select("id")
    .where("source", "=", TABLE_SOURCE)
    .where("seen_ms", ">=", firstMs)
    .where((chat) => chat.or([chat("first_ms", "is", null), chat("first_ms", "<=", lastMs)]))
    .orderBy("id")
    .execute();
  return rows.map(({ id }) => id);
}
