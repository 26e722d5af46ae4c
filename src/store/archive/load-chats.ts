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

/** Events that follow the end of a thread, as the parts of a tail do. */
export type AppendedEvents = ThreadRow & { readonly events: Packed };

/** Null while the store holds only subagents of the chat. */
export function unpackChat(
  id: string,
  threads: readonly StoredThread[],
  appended: readonly AppendedEvents[] = [],
): RawChat | null {
  const all = [...threads, ...appended];
  const named = (name: string): ThreadRow | undefined =>
    all.find((thread) => thread.name === name && thread.chat === id);
  const [log, hooks] = [named(LOG_THREAD), named(HOOK_THREAD)];
  // The first hook can fire before the transcript exists.
  const primary = named(MAIN_THREAD) ?? named(FALLBACK_THREAD) ?? log ?? named(TABLE_THREAD) ?? hooks;
  if (!primary) return null;
  const events = new Map(
    [...groupBy(all, ({ name }) => name)].map(([name, parts]) => [
      name,
      concatenateEvents(parts.map((part) => eventsOfPart(part, id))),
    ]),
  );
  const main = (primary !== hooks && events.get(primary.name)) || [];
  const signals = events.get(HOOK_THREAD)?.filter((event) => event.kind === "signal") ?? [];
  const placed = [primary, log, hooks].find((thread) => thread?.project);
  return {
    id,
    source: primary.source,
    project: placed?.project ?? null,
    cwd: placed?.cwd ?? null,
    remote: placed?.remote ?? null,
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

function eventsOfPart(part: StoredThread | AppendedEvents, chat: string): readonly ChatEvent[] {
  const events = "segments" in part ? joinReaders(unpackByReader(part.segments)) : unpackEvents(part.events);
  return part.chat === chat
    ? events
    : events.map((event) => (event.kind === "signal" ? { ...event, agent: part.chat } : event));
}

export async function loadRawChats(db: Db, ids: Iterable<string>): Promise<Map<string, RawChat>> {
  const chats = new Map<string, RawChat>();
  for (const [id, threads] of await loadThreadsByChat(db, ids)) {
    const chat = unpackChat(id, threads);
    if (chat) chats.set(id, chat);
  }
  // A subagent that fires hooks under its own id is no chat.
  const onlyHooked = [...chats.values()].flatMap(({ id, primaryThread }) => (primaryThread === HOOK_THREAD ? id : []));
  for (const id of await findSubagentIds(db, onlyHooked)) chats.delete(id);
  return chats;
}

/** Bounds the events held in memory at once. */
export const CHATS_PER_BATCH = 50;

/** The chats with these ids, in the order given, from their events. */
export async function* loadChats(db: Db, ids: readonly string[]): AsyncGenerator<Chat> {
  for (const batch of inBatches(ids, CHATS_PER_BATCH)) {
    const [raw, inheritance] = [await loadRawChats(db, batch), await loadInheritance(db, batch)];
    for (const chat of raw.values()) yield assembleChat(chat, inheritance.get(chat.id));
  }
}

export async function loadChat(db: Db, id: string): Promise<Chat | null> {
  for await (const chat of loadChats(db, [id])) return chat;
  return null;
}

export async function loadInheritance(db: Db, ids: Iterable<string>): Promise<Map<string, Inherited>> {
  const rows = await db.selectFrom("chats").select(["id", "inherited"]).where("id", "in", anyOf(ids)).execute();
  return new Map(rows.map(({ id, inherited }) => [id, JSON.parse(inherited ?? "[]")]));
}
