/**
 * Reads threads and their events from the archive. A subagent's thread is stored under its parent's id as `chat`, with
 * its own id as `name`.
 */

import { sql } from "kysely";
import { groupBy } from "../../core/collections.js";
import type { ChatEvent } from "../../core/events.js";
import { HOOK_THREAD, isSubagent } from "../../core/events.js";
import { concatenateEvents, mergeReadings } from "../../core/merge-events.js";
import { unpackEvents } from "../packing.js";
import type { ArchiveSegmentRow, Db, Schema, ThreadRow } from "../schema.js";
import { anyOf } from "../statements.js";

/** A thread's events, grouped by the version of the transcript reader that produced them, the oldest version first. */
export type EventsByReader = Map<number, readonly ChatEvent[]>;

export type StoredThread = Schema["threads"] & { readonly segments: readonly ArchiveSegmentRow[] };

export function threadId({ chat, name }: Pick<ThreadRow, "chat" | "name">): string {
  return `${chat}\n${name}`;
}

/** The chats' threads, without their events. */
export function loadThreadRows(db: Db, chats: Iterable<string>): Promise<Schema["threads"][]> {
  return db
    .selectFrom("threads")
    .selectAll()
    .where("chat", "in", anyOf(chats))
    .orderBy("chat")
    .orderBy("name")
    .execute();
}

/** The chats' threads, with their packed events. */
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
  const byReader: EventsByReader = new Map();
  for (const [reader, own] of groupBy(segments, ({ reader }) => reader)) {
    byReader.set(reader, concatenateEvents(own.map(({ events, format }) => unpackEvents(events, format))));
  }
  return byReader;
}

/** Merges the events that each version of the reader produced for a thread into one list. */
export function joinReaders(byReader: EventsByReader): readonly ChatEvent[] {
  return [...byReader.values()].reduce(mergeReadings, []);
}

/**
 * The given chats and all their ancestors. A subagent's thread may record only its direct parent, which may itself be a
 * subagent, so the search repeats upwards.
 */
export async function addAncestorChats(db: Db, chats: Iterable<string>): Promise<Set<string>> {
  const found = new Set(chats);
  let names = [...found];
  while (names.length > 0) {
    const parents = await db.selectFrom("threads").select("chat").where("name", "in", anyOf(names)).execute();
    names = parents.map(({ chat }) => chat).filter((chat) => !found.has(chat));
    for (const chat of names) found.add(chat);
  }
  return found;
}

/**
 * Loads each chat's threads, including subagents at any depth, and the hook events that subagents fired under their own
 * ids.
 */
export async function loadThreadsByChat(db: Db, chats: Iterable<string>): Promise<Map<string, StoredThread[]>> {
  const ids = [...chats];
  const threadsByChat = new Map<string, StoredThread[]>();
  let wanted = ids;
  while (wanted.length > 0) {
    for (const chat of wanted) threadsByChat.set(chat, []);
    const threads = await loadThreads(db, wanted);
    for (const thread of threads) threadsByChat.get(thread.chat)?.push(thread);
    wanted = threads.map(({ name }) => name).filter((name) => isSubagent(name) && !threadsByChat.has(name));
  }
  return new Map(ids.map((chat) => [chat, collectFamily(chat, threadsByChat)]));
}

function collectFamily(chat: string, threadsByChat: ReadonlyMap<string, readonly StoredThread[]>): StoredThread[] {
  const family = new Set(threadsByChat.get(chat));
  // The loop also visits the threads that it adds, and so goes down to any depth.
  for (const { name } of family) {
    for (const child of threadsByChat.get(name) ?? []) {
      if (isSubagent(child.name) || child.name === HOOK_THREAD) family.add(child);
    }
  }
  return [...family];
}

/** The ids of the chats that have a stored thread, up to `most` of them. A negative `most` means no limit. */
export async function listArchivedChats(db: Db, most = -1): Promise<string[]> {
  const rows = await db.selectFrom("threads").select("chat").distinct().limit(most).execute();
  return rows.map(({ chat }) => chat);
}

/** Those of the given ids that belong to subagents. */
export async function findSubagentIds(db: Db, ids: readonly string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const rows = await db.selectFrom("threads").select("name").where("name", "in", anyOf(ids)).execute();
  return new Set(rows.map(({ name }) => name));
}
