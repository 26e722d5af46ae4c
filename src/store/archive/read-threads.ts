import { sql } from "kysely";
import { groupBy } from "../../core/collections.js";
import type { ChatEvent } from "../../core/events.js";
import { HOOK_THREAD, isSubagent } from "../../core/events.js";
import { concatenateEvents, mergeReadings } from "../../core/merge-events.js";
import { unpackEvents } from "../packing.js";
import type { ArchiveSegmentRow, Db, Schema, ThreadRow } from "../schema.js";
import { anyOf } from "../statements.js";

/** A thread's events by the version of the reader that gave them, the oldest reader first. */
export type EventsByReader = Map<number, readonly ChatEvent[]>;

export type StoredThread = Schema["threads"] & { readonly segments: readonly ArchiveSegmentRow[] };

export function threadId({ chat, name }: Pick<ThreadRow, "chat" | "name">): string {
  return `${chat}\n${name}`;
}

export function loadThreadRows(db: Db, chats: Iterable<string>): Promise<Schema["threads"][]> {
  return db
    .selectFrom("threads")
    .selectAll()
    .where("chat", "in", anyOf(chats))
    .orderBy("chat")
    .orderBy("name")
    .execute();
}

export async function loadThreads(db: Db, chats: Iterable<string>): Promise<StoredThread[]> {
  const ids = [...chats];
  const threads = await loadThreadRows(db, ids);
  const segments = await db
    .selectFrom("segments")
    .selectAll()
    .where("chat", "in", anyOf(ids))
    .orderBy(sql`chat, name, reader, ordinal`)
    .execute();
  const byThread = groupBy(segments, threadId);
  return threads.map((thread) => ({ ...thread, segments: byThread.get(threadId(thread)) ?? [] }));
}

export function unpackByReader(segments: readonly ArchiveSegmentRow[]): EventsByReader {
  return new Map(
    [...groupBy(segments, ({ reader }) => reader)].map(([reader, own]) => [
      reader,
      concatenateEvents(own.map(({ events, format }) => unpackEvents(events, format))),
    ]),
  );
}

export function joinReaders(byReader: EventsByReader): readonly ChatEvent[] {
  return [...byReader.values()].reduce(mergeReadings, []);
}

/** A subagent may name only its parent, itself a subagent. This finds the chats above such threads. */
export async function addAncestorChats(db: Db, chats: Iterable<string>): Promise<Set<string>> {
  const found = new Set(chats);
  for (let names = [...found]; names.length > 0; ) {
    const parents = await db.selectFrom("threads").select("chat").where("name", "in", anyOf(names)).execute();
    names = parents.map(({ chat }) => chat).filter((chat) => !found.has(chat) && found.add(chat));
  }
  return found;
}

/** Each chat's threads, with its subagents' subagents, and the hooks that they fired under their own ids. */
export async function loadThreadsByChat(db: Db, chats: Iterable<string>): Promise<Map<string, StoredThread[]>> {
  const ids = [...chats];
  const filed = new Map<string, StoredThread[]>();
  for (let wanted = ids; wanted.length > 0; ) {
    for (const chat of wanted) filed.set(chat, []);
    const threads = await loadThreads(db, wanted);
    for (const thread of threads) filed.get(thread.chat)?.push(thread);
    wanted = threads.map(({ name }) => name).filter((name) => isSubagent(name) && !filed.has(name));
  }
  const familyOf = (chat: string): StoredThread[] => {
    const family = new Set(filed.get(chat));
    for (const { name } of family) {
      for (const below of filed.get(name) ?? [])
        if (isSubagent(below.name) || below.name === HOOK_THREAD) family.add(below);
    }
    return [...family];
  };
  return new Map(ids.map((chat) => [chat, familyOf(chat)]));
}

export async function listArchivedChats(db: Db, most = -1): Promise<string[]> {
  return (await db.selectFrom("threads").select("chat").distinct().limit(most).execute()).map(({ chat }) => chat);
}

/** Those of these ids that are subagents'. */
export async function findSubagentIds(db: Db, ids: readonly string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  return new Set(
    (await db.selectFrom("threads").select("name").where("name", "in", anyOf(ids)).execute()).map(({ name }) => name),
  );
}
