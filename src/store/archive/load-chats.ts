/** Loads chats from the archive: unpacks their threads, and puts each thread's events in its place in the chat. */

import type { Chat, RawChat } from "../../core/chat.js";
import { assembleChat } from "../../core/chat.js";
import { groupBy, inBatches } from "../../core/collections.js";
import type { ChatEvent } from "../../core/events.js";
import { FALLBACK_THREAD, HOOK_THREAD, isSubagent, LOG_THREAD, MAIN_THREAD, TABLE_THREAD } from "../../core/events.js";
import type { Inherited } from "../../core/forks.js";
import { concatenateEvents } from "../../core/merge-events.js";
import { orderForTurns } from "../../core/thread-traits.js";
import type { Packed } from "../packing.js";
import { unpackEvents } from "../packing.js";
import type { Db, ThreadRow } from "../schema.js";
import { anyOf } from "../statements.js";
import type { StoredThread } from "./read-threads.js";
import { findSubagentIds, joinReaders, loadThreadsByChat, unpackByReader } from "./read-threads.js";

/** Packed events that continue a thread. The rows of `tails`, and newly read events, are passed in this form. */
export type AppendedEvents = ThreadRow & { readonly events: Packed };

/** How many chats are loaded together, which bounds the events in memory. */
export const CHATS_PER_BATCH = 50;

/** Loads the chats with these ids, in the order given, and builds their turns from their events. */
export async function* loadChats(db: Db, ids: readonly string[]): AsyncGenerator<Chat> {
  for (const batch of inBatches(ids, CHATS_PER_BATCH)) {
    const raw = await loadRawChats(db, batch);
    const inheritance = await loadInheritance(db, batch);
    for (const chat of raw.values()) yield assembleChat(chat, inheritance.get(chat.id));
  }
}

export async function loadChat(db: Db, id: string): Promise<Chat | null> {
  for await (const chat of loadChats(db, [id])) return chat;
  return null;
}

/** Loads the chats' events without building turns. An id that does not belong to a stored chat is left out. */
export async function loadRawChats(db: Db, ids: Iterable<string>): Promise<Map<string, RawChat>> {
  const chats = new Map<string, RawChat>();
  for (const [id, threads] of await loadThreadsByChat(db, ids)) {
    const chat = unpackChat(id, threads);
    if (chat) chats.set(id, chat);
  }
  // A subagent that fires hooks under its own id looks like a chat that has only hook events. It is not a chat, so it
  // is dropped.
  const onlyHooked = [...chats.values()]
    .filter(({ primaryThread }) => primaryThread === HOOK_THREAD)
    .map(({ id }) => id);
  for (const id of await findSubagentIds(db, onlyHooked)) chats.delete(id);
  return chats;
}

/** Builds a chat from its threads. Returns null if the only threads stored so far are its subagents'. */
export function unpackChat(
  id: string,
  threads: readonly StoredThread[],
  appended: readonly AppendedEvents[] = [],
): RawChat | null {
  const all = [...threads, ...appended];
  const findOwnThread = (name: string): ThreadRow | undefined =>
    all.find((thread) => thread.name === name && thread.chat === id);
  const log = findOwnThread(LOG_THREAD);
  const hooks = findOwnThread(HOOK_THREAD);
  // The first hook can fire before the transcript exists.
  const primary =
    findOwnThread(MAIN_THREAD) ?? findOwnThread(FALLBACK_THREAD) ?? log ?? findOwnThread(TABLE_THREAD) ?? hooks;
  if (!primary) return null;
  const events = new Map<string, readonly ChatEvent[]>();
  for (const [name, parts] of groupBy(all, ({ name }) => name)) {
    events.set(name, concatenateEvents(parts.map((part) => unpackPart(part, id))));
  }
  const main = primary === hooks ? [] : (events.get(primary.name) ?? []);
  const signals = events.get(HOOK_THREAD)?.filter((event) => event.kind === "signal") ?? [];
  const located = [primary, log, hooks].find((thread) => thread?.project);
  return {
    id,
    source: primary.source,
    project: located?.project ?? null,
    cwd: located?.cwd ?? null,
    remote: located?.remote ?? null,
    title: primary.title,
    fork: primary.fork === 1,
    primaryThread: primary.name,
    main: orderForTurns(primary.name, main),
    log: events.get(LOG_THREAD) ?? [],
    signals: signals.sort((a, b) => a.atMs - b.atMs),
    written: events.get(HOOK_THREAD)?.filter(({ kind }) => kind === "guess") ?? [],
    subagents: new Map([...events].filter(([name]) => isSubagent(name))),
  };
}

function unpackPart(part: StoredThread | AppendedEvents, chat: string): readonly ChatEvent[] {
  const events = "segments" in part ? joinReaders(unpackByReader(part.segments)) : unpackEvents(part.events);
  if (part.chat === chat) return events;
  // A hook that a subagent fired under its own id is marked as that subagent's.
  return events.map((event) => (event.kind === "signal" ? { ...event, agent: part.chat } : event));
}

/** For each chat, the ranges of its events that it copied as a fork and that another chat owns. */
export async function loadInheritance(db: Db, ids: Iterable<string>): Promise<Map<string, Inherited>> {
  const rows = await db.selectFrom("chats").select(["id", "inherited"]).where("id", "in", anyOf(ids)).execute();
  return new Map(rows.map(({ id, inherited }) => [id, JSON.parse(inherited ?? "[]")]));
}
