/**
 * Finds relatives: chats that share a turn, because one is a fork of the other. The `openers` table lists the event
 * that opens each turn. Its stale rows are not deleted, since they cost only a needless comparison.
 */

import { sql } from "kysely";
import type { RawChat } from "../../core/chat.js";
import { type ChatEvent, isOpener } from "../../core/events.js";
import type { Db } from "../schema.js";
import { anyOf } from "../statements.js";

export async function addOpeners(db: Db, chats: readonly Pick<RawChat, "id" | "main">[]): Promise<void> {
  const entries = chats.map(({ id, main }) => [id, listOpenerKeys(main)]);
  const keysByChat = JSON.stringify(Object.fromEntries(entries));
  await sql`insert or ignore into openers
    select keys.value, chats.key from json_each(${keysByChat}) as chats, json_each(chats.value) as keys`.execute(db);
}

/** Whether another chat holds a turn that one of these events opens. */
export async function opensSharedTurn(db: Db, chat: string, events: readonly ChatEvent[]): Promise<boolean> {
  const keys = anyOf(listOpenerKeys(events));
  const other = db.selectFrom("openers").select("chat").where("key", "in", keys).where("chat", "!=", chat);
  return (await other.limit(1).execute()).length > 0;
}

/** Those of the given chats that share a turn with any other chat. */
export async function findChatsWithRelatives(db: Db, chats: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .selectFrom("openers as own")
    .select("chat")
    .distinct()
    .where("chat", "in", anyOf(chats))
    // Written with `exists`, this subquery would become a join, and SQLite would visit every pair of forks.
    .where(sql`(select 1 from openers as other where other.key = own.key and other.chat != own.chat limit 1)`, "=", 1)
    .execute();
  return new Set(rows.map(({ chat }) => chat));
}

/** Every chat that is linked to one of the given chats by shared turns, however remotely. */
export async function listRelatives(db: Db, chats: readonly string[]): Promise<string[]> {
  const found = await findChatsWithRelatives(db, chats);
  let latest = [...found];
  while (latest.length > 0) {
    const sharing = await listChatsSharingTurns(db, latest);
    latest = sharing.filter((chat) => !found.has(chat));
    for (const chat of latest) found.add(chat);
  }
  return [...found];
}

/** The given chats, and every chat that holds one of their turns. */
export async function listChatsSharingTurns(db: Db, chats: readonly string[]): Promise<string[]> {
  const keys = db.selectFrom("openers").select("key").where("chat", "in", anyOf(chats));
  const rows = await db.selectFrom("openers").select("chat").distinct().where("key", "in", keys).execute();
  return rows.map(({ chat }) => chat);
}

function listOpenerKeys(events: readonly ChatEvent[]): number[] {
  return events.filter(isOpener).map(({ key }) => key);
}
