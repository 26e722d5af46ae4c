/** Finds the chats that share turns. An opener that a chat has lost stays listed, which costs only a look. */

import { sql } from "kysely";
import type { RawChat } from "../../core/chat.js";
import { type ChatEvent, isOpener } from "../../core/events.js";
import type { Db } from "../schema.js";
import { anyOf } from "../statements.js";

export async function addOpeners(db: Db, chats: readonly Pick<RawChat, "id" | "main">[]): Promise<void> {
  const keysByChat = JSON.stringify(
    Object.fromEntries(chats.map(({ id, main }) => [id, main.filter(isOpener).map(({ key }) => key)])),
  );
  await sql`insert or ignore into openers
    select keys.value, chats.key from json_each(${keysByChat}) as chats, json_each(chats.value) as keys`.execute(db);
}

/** Whether another chat holds a turn that one of these events opens. */
export async function opensSharedTurn(db: Db, chat: string, events: readonly ChatEvent[]): Promise<boolean> {
  const keys = anyOf(events.filter(isOpener).map(({ key }) => key));
  const other = db.selectFrom("openers").select("chat").where("key", "in", keys).where("chat", "!=", chat);
  return (await other.limit(1).execute()).length > 0;
}

/** Those of these chats that share a turn with any other. */
export async function findChatsWithRelatives(db: Db, chats: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .selectFrom("openers as own")
    .select("chat")
    .distinct()
    .where("chat", "in", anyOf(chats))
    // As `exists`, SQLite would make a join of it, and visit every pair of forks.
    .where(sql`(select 1 from openers as other where other.key = own.key and other.chat != own.chat limit 1)`, "=", 1)
    .execute();
  return new Set(rows.map(({ chat }) => chat));
}

/** Every chat that is linked to one of these by shared turns, however remotely. */
export async function listRelatives(db: Db, chats: readonly string[]): Promise<string[]> {
  const found = await findChatsWithRelatives(db, chats);
  for (let latest = [...found]; latest.length > 0; ) {
    latest = (await listChatsSharingTurns(db, latest)).filter((chat) => !found.has(chat) && found.add(chat));
  }
  return [...found];
}

/** The chats that hold any turn of these, which includes these. */
export async function listChatsSharingTurns(db: Db, chats: readonly string[]): Promise<string[]> {
  const keys = db.selectFrom("openers").select("key").where("chat", "in", anyOf(chats));
  return (await db.selectFrom("openers").select("chat").distinct().where("key", "in", keys).execute()).map(
    ({ chat }) => chat,
  );
}
