/**
 * Stores the tails of long chats. A tail is a copy of a chat's latest events, and the head is a summary of everything
 * before them. An append, a hook or the board loads only the head and the tail, and so is no slower for a long chat
 * than for a short one.
 */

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
  const headKeys = new Uint8Array(collectHeadKeys(whole, tail).buffer);
  await upsertRows(db, "heads", [{ chat: whole.id, head: JSON.stringify(tail.head), marks: headKeys }]);
  const threads = [...listChatThreads(tail)].map(([name, events]) => ({ name, events: packEvents(events) }));
  await addToTail(db, whole.id, threads);
}

export async function addToTail(
  db: Db,
  chat: string,
  threads: readonly Pick<AppendedEvents, "name" | "events">[],
): Promise<void> {
  const { storedParts } = await db
    .selectFrom("tails")
    .select(({ fn }) => fn.countAll<number>().as("storedParts"))
    .where("chat", "=", chat)
    .executeTakeFirstOrThrow();
  const rows = threads.map(({ name, events }, index) => ({ chat, ordinal: storedParts + index, name, events }));
  await upsertRows(db, "tails", rows);
}

export async function dropTails(db: Db, chats: Iterable<string>): Promise<void> {
  for (const table of ["heads", "tails"] as const)
    await db.deleteFrom(table).where("chat", "in", anyOf(chats)).execute();
}

/**
 * Loads a chat's tail with the `added` events after it. Returns null if the whole chat is needed: it has no tail, the
 * added events could change its head, or it is headless.
 */
export async function loadTail(db: Db, id: string, added: readonly AppendedEvents[]): Promise<(Chat & Tail) | null> {
  const row = await db.selectFrom("heads").selectAll().where("chat", "=", id).executeTakeFirst();
  if (!row) return null;
  const head: Head = JSON.parse(row.head);
  // The blob is copied, since a `Uint32Array` needs a buffer of its own that starts at a multiple of 4.
  const headKeys = new Uint32Array(new Uint8Array(row.marks).buffer);
  const parts = await db
    .selectFrom("tails")
    .select(["name", "events"])
    .where("chat", "=", id)
    .orderBy("ordinal")
    .execute();
  const fitsTail = ({ name, events }: AppendedEvents): boolean => {
    const isThreadInTail = parts.some((part) => part.name === name);
    return unpackEvents(events).every((event) => isThreadInTail && leavesHeadUnchanged(event, head, headKeys));
  };
  const threads = await loadThreadRows(db, [id]);
  const [first] = threads;
  if (!first || !added.every(fitsTail)) return null;

  const emptyThreads = threads.map((thread) => ({ ...thread, segments: [] }));
  const storedEvents = parts.map((part) => ({ ...first, ...part }));
  const raw = unpackChat(id, emptyThreads, [...storedEvents, ...added]);
  if (!raw) return null;
  const tail = { ...assembleChat(raw), head };
  return isHeadless(tail) ? null : tail;
}

/** Loads chats in any order: each as its tail if `isEnough` accepts that, and otherwise whole. */
export async function* loadTailsOrChats(
  db: Db,
  ids: readonly string[],
  isEnough: (tail: Tail) => boolean,
): AsyncGenerator<Chat> {
  const whole = new Set(ids);
  const withTails = await db.selectFrom("heads").select("chat").where("chat", "in", anyOf(ids)).execute();
  for (const { chat } of withTails) {
    const tail = await loadTail(db, chat, []);
    if (!tail || !isEnough(tail)) continue;
    whole.delete(chat);
    yield tail;
  }
  yield* loadChats(db, [...whole]);
}

/** Loads as much of each chat as is needed to tell its status at `nowMs`. */
export function loadCurrentChats(db: Db, ids: readonly string[], nowMs: number): AsyncGenerator<Chat> {
  return loadTailsOrChats(db, ids, ({ head }) => head.closedAtMs <= nowMs);
}
