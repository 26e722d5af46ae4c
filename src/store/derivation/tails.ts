/** Keeps the tails of long chats, so that an append, a hook or the board takes no longer for a chat's length. */

import type { Head } from "../../core/chat.js";
import { assembleChat, type Chat } from "../../core/chat.js";
import { isHeadless } from "../../core/runs/runs.js";
import { collectHeadKeys, leavesHeadUnchanged, listChatThreads, type Tail } from "../../core/tail.js";
import { type AppendedEvents, loadChats, unpackChat } from "../archive/load-chats.js";
import { loadThreadRows } from "../archive/read-threads.js";
import { packEvents, unpackEvents } from "../packing.js";
import type { Db } from "../schema.js";
import { anyOf, upsertRows } from "../statements.js";

export async function saveTail(db: Db, whole: Chat, tail: Tail): Promise<void> {
  await upsertRows(db, "heads", [
    { chat: whole.id, head: JSON.stringify(tail.head), marks: new Uint8Array(collectHeadKeys(whole, tail).buffer) },
  ]);
  const threads = [...listChatThreads(tail)].map(([name, events]) => ({ name, events: packEvents(events) }));
  await addToTail(db, whole.id, threads);
}

export async function addToTail(
  db: Db,
  chat: string,
  threads: readonly Pick<AppendedEvents, "name" | "events">[],
): Promise<void> {
  const counted = db
    .selectFrom("tails")
    .select(({ fn }) => fn.countAll<number>().as("held"))
    .where("chat", "=", chat);
  const { held } = await counted.executeTakeFirstOrThrow();
  await upsertRows(
    db,
    "tails",
    threads.map(({ name, events }, index) => ({ chat, ordinal: held + index, name, events })),
  );
}

export async function dropTails(db: Db, chats: Iterable<string>): Promise<void> {
  for (const table of ["heads", "tails"] as const)
    await db.deleteFrom(table).where("chat", "in", anyOf(chats)).execute();
}

/** A chat's tail with these events after it. Null if it has none, or if they could change what came before. */
export async function loadTail(db: Db, id: string, added: readonly AppendedEvents[]): Promise<(Chat & Tail) | null> {
  const row = await db.selectFrom("heads").selectAll().where("chat", "=", id).executeTakeFirst();
  if (!row) return null;
  const [head, marks]: [Head, Uint32Array] = [JSON.parse(row.head), new Uint32Array(new Uint8Array(row.marks).buffer)];
  const parts = await db
    .selectFrom("tails")
    .select(["name", "events"])
    .where("chat", "=", id)
    .orderBy("ordinal")
    .execute();
  const isApart = ({ name, events }: AppendedEvents): boolean =>
    unpackEvents(events).every(
      (event) => parts.some((part) => part.name === name) && leavesHeadUnchanged(event, head, marks),
    );
  const threads = await loadThreadRows(db, [id]);
  const [first] = threads;
  if (!first || !added.every(isApart)) return null;
  const raw = unpackChat(
    id,
    threads.map((thread) => ({ ...thread, segments: [] })),
    [...parts.map((part) => ({ ...first, ...part })), ...added],
  );
  const tail = raw && { ...assembleChat(raw), head };
  return tail && !isHeadless(tail) ? tail : null;
}

/** These chats in any order, each as its tail if that is enough, and otherwise whole. */
export async function* loadTailsOrChats(
  db: Db,
  ids: readonly string[],
  isEnough: (tail: Tail) => boolean,
): AsyncGenerator<Chat> {
  const whole = new Set(ids);
  for (const { chat } of await db.selectFrom("heads").select("chat").where("chat", "in", anyOf(ids)).execute()) {
    const tail = await loadTail(db, chat, []);
    if (tail && isEnough(tail) && whole.delete(chat)) yield tail;
  }
  yield* loadChats(db, [...whole]);
}

/** Each chat with as much of it as shows how it stands at a moment. */
export function loadCurrentChats(db: Db, ids: readonly string[], nowMs: number): AsyncGenerator<Chat> {
  return loadTailsOrChats(db, ids, ({ head }) => head.closedAtMs <= nowMs);
}
