/**
 * Finds the work that other chats did on visits to a project that is being forgotten, and withholds it: the events stay
 * in their chats, but are blanked and no longer count.
 */

import { sql } from "kysely";
import { groupBy } from "../../core/collections.js";
import { type ChatEvent, HOOK_THREAD, isOwnThread, UNKNOWN_TIME } from "../../core/events.js";
import { findUnwantedStretches, type VisitJudge, withhold } from "../../core/privacy/withholding.js";
import type { Location } from "../../core/projects.js";
import { threadTraits } from "../../core/thread-traits.js";
import { buildTurns } from "../../core/turns/build.js";
import type { StoredThread } from "../archive/read-threads.js";
import { joinReaders, loadThreads, threadId, unpackByReader } from "../archive/read-threads.js";
import { NOWHERE } from "../derivation/chat-rows.js";
import { PACKING_FORMAT, type Packed, packEvents } from "../packing.js";
import type { Db, ThreadRow } from "../schema.js";
import { anyOf, upsertRows } from "../statements.js";

/**
 * Packed events contain this text if one of their turns started outside the chat's own repository. Searching the bytes
 * for it avoids unpacking the events that have no such turn.
 */
const LOCATION_FIELD = Buffer.from('"location":');

/** A hook may report a prompt this long before the prompt's timestamp in the transcript. */
const HOOK_LEAD_MS = 1000;

export function hasVisits(events: Packed): boolean {
  return Buffer.from(events.buffer, events.byteOffset, events.length).includes(LOCATION_FIELD);
}

export function listThreadLocations(db: Db): Promise<(Required<Location> & Pick<ThreadRow, "chat" | "name">)[]> {
  return db.selectFrom("threads").select(["chat", "name", "project", "cwd", "remote"]).execute();
}

/** Those of the given chats that have a withheld turn. */
export async function findWithheldChats(db: Db, chats: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .selectFrom("turns")
    .select("chat")
    .distinct()
    .where("chat", "in", anyOf(chats))
    .where("location", "=", NOWHERE)
    .execute();
  return new Set(rows.map(({ chat }) => chat));
}

/**
 * What is to be withheld from one thread. `covers` tests each event, and also works on a backup's copy of the thread,
 * which an older reader may have stored with other keys and no locations.
 */
export type Withholding = Pick<ThreadRow, "chat" | "name"> & {
  /** The thread itself ran in the forgotten project, so its location is erased too. */
  readonly losesLocation: boolean;
  covers(event: ChatEvent): boolean;
};

export type FoundVisits = {
  readonly withholdings: readonly Withholding[];
  /** How many turns the remaining chats made in the forgotten project. */
  readonly turnsWithheld: number;
  /** How many turns the forgotten chats made in the remaining projects. */
  readonly turnsElsewhere: number;
};

/**
 * Finds the turns that chats made in other projects than their own, and works out what to withhold. `leaving` has the
 * chats that are being forgotten.
 */
export async function findVisits(db: Db, leaving: ReadonlySet<string>, judge: VisitJudge): Promise<FoundVisits> {
  const withholdings: Withholding[] = [];
  const withheldTurns = new Set<number>();
  const turnsElsewhere = new Set<number>();
  for (const chat of await listVisitingChats(db, judge)) {
    const threads = await loadThreads(db, [chat]);
    // Threads are sorted by name, which puts a chat's transcript before any other record of its turns.
    const start = threads.find(({ name }) => isOwnThread(name));
    if (leaving.has(chat)) {
      for (const key of listVisitingTurns(start, judge, "other")) turnsElsewhere.add(key);
    } else {
      for (const key of listVisitingTurns(start, judge, "unwanted")) withheldTurns.add(key);
      withholdings.push(...listWithholdings(threads, start, judge));
    }
  }
  return { withholdings, turnsWithheld: withheldTurns.size, turnsElsewhere: turnsElsewhere.size };
}

/** The keys of the opening events of a thread's visiting turns, for the locations for which `judge` returns `owner`. */
function listVisitingTurns(
  thread: StoredThread | undefined,
  judge: VisitJudge,
  owner: ReturnType<VisitJudge>,
): number[] {
  if (!thread) return [];
  const events = joinReaders(unpackByReader(thread.segments));
  const { turns } = buildTurns(events, { mayStateTurns: threadTraits(thread.name).isTakenAsGiven });
  const visiting = turns.filter(({ opener }) => opener.location && judge(opener.location, thread) === owner);
  return visiting.map(({ opener }) => opener.key);
}

/** What to withhold of one chat's threads. `start` is the thread that says where the chat began. */
function listWithholdings(
  threads: readonly StoredThread[],
  start: StoredThread | undefined,
  judge: VisitJudge,
): Withholding[] {
  const withholdings: Withholding[] = [];
  const chatStretches: ChatEvent[][] = [];
  for (const thread of threads) {
    const { chat, name } = thread;
    const isUnwanted = (visit: Location): boolean => judge(visit, start ?? thread) === "unwanted";
    const losesLocation = !isOwnThread(name) && isUnwanted(thread);
    if (name === HOOK_THREAD) {
      // A hook's event has no folder of its own, so it is withheld if the turn during which it fired is withheld.
      withholdings.push({ chat, name, losesLocation, covers: createCover(chatStretches, []) });
      continue;
    }
    const events = joinReaders(unpackByReader(thread.segments));
    const stretches = losesLocation ? [[...events]] : findUnwantedStretches(events, isUnwanted);
    if (isOwnThread(name)) chatStretches.push(...stretches);
    if (stretches.length > 0) withholdings.push({ chat, name, losesLocation, covers: createCover(stretches, events) });
  }
  return withholdings;
}

/**
 * The chats that have a turn outside their own repository, or a subagent or a hook in a project that is being
 * forgotten.
 */
async function listVisitingChats(db: Db, judge: VisitJudge): Promise<Set<string>> {
  const withVisits = await db
    .selectFrom("segments")
    .select("chat")
    .where(sql<boolean>`instr(events, ${LOCATION_FIELD}) > 0`)
    .execute();
  const chats = new Set(withVisits.map(({ chat }) => chat));
  for (const [chat, threads] of groupBy(await listThreadLocations(db), ({ chat }) => chat)) {
    const start = threads.find(({ name }) => isOwnThread(name));
    if (threads.some((thread) => !isOwnThread(thread.name) && judge(thread, start ?? thread) === "unwanted"))
      chats.add(chat);
  }
  return chats;
}

/**
 * A test for the events that lie in the given stretches. An event in `known` is judged by its key, and any other, such
 * as a hook's or an older reader's, by its time.
 */
function createCover(stretches: readonly (readonly ChatEvent[])[], known: readonly ChatEvent[]): Withholding["covers"] {
  const coveredKeys = new Set(stretches.flat().map(({ key }) => key));
  const knownKeys = new Set(known.map(({ key }) => key));
  const timed = stretches.map((stretch) => stretch.filter(({ atMs }) => atMs !== UNKNOWN_TIME));
  const ranges = timed.map((stretch) => ({
    firstMs: (stretch[0]?.atMs ?? Infinity) - HOOK_LEAD_MS,
    lastMs: stretch.at(-1)?.atMs ?? -Infinity,
  }));
  return ({ key, atMs }) => {
    if (knownKeys.has(key)) return coveredKeys.has(key);
    return ranges.some(({ firstMs, lastMs }) => firstMs <= atMs && atMs <= lastMs);
  };
}

/** Blanks the covered events in the archive. Returns the chats that changed. Call it inside a transaction. */
export async function withholdStored(db: Db, withholdings: readonly Withholding[]): Promise<string[]> {
  const changed = new Set<string>();
  for (const [chat, own] of groupBy(withholdings, ({ chat }) => chat)) {
    const threads = new Map((await loadThreads(db, [chat])).map((thread) => [threadId(thread), thread]));
    for (const { name, losesLocation, covers } of own) {
      // The thread's title may describe the work that is withheld, so it goes too.
      const blanks = losesLocation ? { title: null, project: null, cwd: null, remote: null } : { title: null };
      await db.updateTable("threads").set(blanks).where("chat", "=", chat).where("name", "=", name).execute();
      for (const segment of threads.get(threadId({ chat, name }))?.segments ?? []) {
        const held = joinReaders(unpackByReader([segment]));
        if (!held.some(covers)) continue;
        const events = packEvents(held.map((event) => (covers(event) ? withhold(event) : event)));
        await upsertRows(db, "segments", [{ ...segment, format: PACKING_FORMAT, events }]);
        changed.add(chat);
      }
    }
  }
  return [...changed];
}

/**
 * The counterpart of `withholdStored` for a backup of the first release's store. nem can no longer write that release's
 * format of events, so the threads are deleted whole.
 */
export async function dropFromFirstRelease(db: Db, withholdings: readonly Withholding[]): Promise<string[]> {
  const dropped = withholdings.filter(({ name }) => name !== HOOK_THREAD);
  for (const { chat, name } of dropped)
    await db.deleteFrom("threads").where("chat", "=", chat).where("name", "=", name).execute();
  return dropped.map(({ chat }) => chat);
}
