import type { Chat } from "../core/chat.js";
import { actionsOf } from "../core/timesheet/actions.js";
import type { Db, Schema } from "./schema.js";
import { anyOf } from "./statements.js";

export function actionRowsOf(chat: Chat): Schema["actions"][] {
  return actionsOf(chat).map((atMs) => ({ chat: chat.id, at_ms: Math.round(atMs) }));
}

/** Each chat's in order. Fill the table first. */
export async function actionsByChat(db: Db, chats: readonly string[]): Promise<Map<string, number[]>> {
  const byChat = new Map(chats.map((chat): [string, number[]] => [chat, []]));
  const rows = await db.selectFrom("actions").selectAll().where("chat", "in", anyOf(chats)).orderBy("at_ms").execute();
  for (const { chat, at_ms } of rows) byChat.get(chat)?.push(at_ms);
  return byChat;
}
