import { sql } from "kysely";
import { append, union } from "../core/merge-events.js";
import { isSubagent } from "../core/threads.js";
import { packEvents, unpackEvents } from "./packing.js";
import type { Db, ThreadRow } from "./schema.js";
import { anyOf, put } from "./statements.js";

/** A thread as one pass over a file saw it. */
export type ThreadUpdate = ThreadRow & {
  /** The pass began where an earlier one stopped. */
  readonly appended: boolean;
  /** The keys that an earlier, wrong reading of the same rows gave. */
  readonly retracted?: readonly number[];
  /** The user has asked that what is held of the thread be dropped. */
  readonly replaces?: boolean;
};

export function threadsOf(db: Db, chats: Iterable<string>): Promise<ThreadRow[]> {
  return db.selectFrom("threads").selectAll().where("chat", "in", anyOf(chats)).orderBy("name").execute();
}

/** The store is the union of all events ever seen. Returns the chats that changed. */
export async function addThreads(db: Db, updates: readonly ThreadUpdate[]): Promise<Set<string>> {
  const idOf = (thread: ThreadRow): string => `${thread.chat}\n${thread.name}`;
  const stored = await db
    .selectFrom("threads")
    .selectAll()
    .where("chat", "in", anyOf(updates.map(({ chat }) => chat)))
    // The plus keeps SQLite from probing the index with every pair of a chat and a name.
    .where(sql`+name`, "in", anyOf(updates.map(({ name }) => name)))
    .execute();
  const held = new Map(stored.map((thread) => [idOf(thread), thread]));
  const changed = new Map<string, ThreadRow>();
  for (const { appended, retracted, replaces, ...read } of updates) {
    const before = held.get(idOf(read));
    const after = before && !replaces ? joined(before, read, appended, new Set(retracted)) : read;
    if (before && isSame(before, after)) continue;
    held.set(idOf(after), after);
    changed.set(idOf(after), after);
  }
  await put(db, "threads", [...changed.values()]);
  return new Set([...changed.values()].map(({ chat }) => chat));
}

function joined(held: ThreadRow, read: ThreadRow, appended: boolean, retracted: ReadonlySet<number>): ThreadRow {
  const heldEvents = unpackEvents(held.events).filter(({ key }) => !retracted.has(key));
  const readEvents = unpackEvents(read.events);
  const events = (appended ? append : union)(heldEvents, readEvents);
  // The project is that of the reading which starts first, and the title that of the one which ends last.
  const startsFirst = readEvents[0]?.key === events[0]?.key && heldEvents[0]?.key !== events[0]?.key;
  const endsLast = appended || readEvents.at(-1)?.key === events.at(-1)?.key;
  return {
    ...held,
    project: startsFirst ? (read.project ?? held.project) : (held.project ?? read.project),
    title: endsLast ? (read.title ?? held.title) : (held.title ?? read.title),
    fork: held.fork || read.fork,
    events: packEvents(events),
  };
}

function isSame(a: ThreadRow, b: ThreadRow): boolean {
  return (
    a.project === b.project && a.title === b.title && a.fork === b.fork && Buffer.compare(a.events, b.events) === 0
  );
}

/** A Codex subagent may name only its parent, itself a subagent. This finds the chats above such threads. */
export async function withAncestors(db: Db, chats: Iterable<string>): Promise<Set<string>> {
  const found = new Set(chats);
  for (let names = [...found]; names.length > 0; ) {
    const parents = await db.selectFrom("threads").select("chat").where("name", "in", anyOf(names)).execute();
    names = parents.map(({ chat }) => chat).filter((chat) => !found.has(chat) && found.add(chat));
  }
  return found;
}

/** Each chat's threads, with those of its subagents' subagents. */
export async function threadsByChat(db: Db, chats: Iterable<string>): Promise<Map<string, ThreadRow[]>> {
  const ids = [...chats];
  const filed = new Map<string, ThreadRow[]>();
  for (let wanted = ids; wanted.length > 0; ) {
    for (const chat of wanted) filed.set(chat, []);
    const threads = await threadsOf(db, wanted);
    for (const thread of threads) filed.get(thread.chat)?.push(thread);
    wanted = threads.map(({ name }) => name).filter((name) => isSubagent(name) && !filed.has(name));
  }
  const familyOf = (chat: string): ThreadRow[] => {
    const family = new Set(filed.get(chat));
    for (const { name } of family) {
      for (const below of filed.get(name) ?? []) if (isSubagent(below.name)) family.add(below);
    }
    return [...family];
  };
  return new Map(ids.map((chat) => [chat, familyOf(chat)]));
}

export async function allThreadChats(db: Db, most = -1): Promise<string[]> {
  return (await db.selectFrom("threads").select("chat").distinct().limit(most).execute()).map(({ chat }) => chat);
}
