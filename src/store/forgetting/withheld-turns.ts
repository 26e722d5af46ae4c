/** Finds the stored work that other chats did in a project that is being forgotten, and withholds it. */

import { sql } from "kysely";
import { groupBy } from "../../core/collections.js";
import { type ChatEvent, HOOK_THREAD, isOwnThread, UNKNOWN_TIME } from "../../core/events.js";
import { findUnwantedRuns, type VisitJudge, withhold } from "../../core/privacy/withholding.js";
import type { Location } from "../../core/projects.js";
import { threadTraits } from "../../core/thread-traits.js";
import { buildTurns } from "../../core/turns/build.js";
import { joinReaders, loadThreads, threadId, unpackByReader } from "../archive/read-threads.js";
import { NOWHERE } from "../derivation/chat-rows.js";
import { PACKING_FORMAT, type Packed, packEvents } from "../packing.js";
import type { Db, ThreadRow } from "../schema.js";
import { anyOf, upsertRows } from "../statements.js";

/** Packed events hold this text if an opener among them has a location. Looking for it saves unpacking all the others. */
const LOCATION_FIELD = Buffer.from('"location":');

export function hasVisits(events: Packed): boolean {
  return Buffer.from(events.buffer, events.byteOffset, events.length).includes(LOCATION_FIELD);
}

export function listThreadLocations(db: Db): Promise<(Required<Location> & Pick<ThreadRow, "chat" | "name">)[]> {
  return db.selectFrom("threads").select(["chat", "name", "project", "cwd", "remote"]).execute();
}

/** Those of these chats that have a withheld turn. */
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

/** What is to be withheld of one thread. A backup's copy may be an older reader's, with other keys and no locations. */
export type Withholding = Pick<ThreadRow, "chat" | "name"> & {
  /** The thread itself ran in the project. */
  readonly losesLocation: boolean;
  covers(event: ChatEvent): boolean;
};

export type FoundVisits = {
  readonly withholdings: readonly Withholding[];
  /** How many turns the chats that stay made in the project. */
  readonly turnsWithheld: number;
  /** How many turns the chats that go made in projects that stay. */
  readonly turnsElsewhere: number;
};

export async function findVisits(db: Db, leaving: ReadonlySet<string>, judge: VisitJudge): Promise<FoundVisits> {
  const withholdings: Withholding[] = [];
  const withheldTurns = new Set<number>();
  const turnsElsewhere = new Set<number>();
  for (const chat of await listVisitingChats(db, judge)) {
    const threads = await loadThreads(db, [chat]);
    // In the order of their names, a chat's transcript comes before any other record of its turns.
    const start = threads.find(({ name }) => isOwnThread(name));
    const chatRuns: ChatEvent[][] = [];
    for (const thread of threads) {
      const events = joinReaders(unpackByReader(thread.segments));
      if (thread === start) {
        for (const { opener } of buildTurns(events, { mayStateTurns: threadTraits(thread.name).isTakenAsGiven })
          .turns) {
          const owner = opener.location && judge(opener.location, start);
          if (leaving.has(chat) && owner === "other") turnsElsewhere.add(opener.key);
          if (!leaving.has(chat) && owner === "unwanted") withheldTurns.add(opener.key);
        }
      }
      if (leaving.has(chat)) continue;

      const { name } = thread;
      const isUnwanted = (visit: Location): boolean => judge(visit, start ?? thread) === "unwanted";
      const losesLocation = !isOwnThread(name) && isUnwanted(thread);
      if (name === HOOK_THREAD) {
        // A hook's report has no folder of its own, so it goes with the turn in which it came.
        withholdings.push({ chat, name, losesLocation, covers: createCover(chatRuns, []) });
        continue;
      }
      const runs = losesLocation ? [[...events]] : findUnwantedRuns(events, isUnwanted);
      if (isOwnThread(name)) chatRuns.push(...runs);
      if (runs.length > 0) withholdings.push({ chat, name, losesLocation, covers: createCover(runs, events) });
    }
  }
  return { withholdings, turnsWithheld: withheldTurns.size, turnsElsewhere: turnsElsewhere.size };
}

/** The chats with a turn in another repository, or with a subagent or a hook in an unwanted one. */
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

/** Knows the events of these runs by their keys, and those that are not among `known` by their times. */
function createCover(runs: readonly (readonly ChatEvent[])[], known: readonly ChatEvent[]): Withholding["covers"] {
  const coveredKeys = new Set(runs.flat().map(({ key }) => key));
  const knownKeys = new Set(known.map(({ key }) => key));
  const stretches = runs.map((run) => run.filter(({ atMs }) => atMs !== UNKNOWN_TIME));
  const isDuring = (run: readonly ChatEvent[], atMs: number): boolean =>
    (run[0]?.atMs ?? Infinity) - HOOK_LEAD_MS <= atMs && atMs <= (run.at(-1)?.atMs ?? -Infinity);
  return ({ key, atMs }) => (knownKeys.has(key) ? coveredKeys.has(key) : stretches.some((run) => isDuring(run, atMs)));
}

/** A hook may report a prompt this long before the transcript's stamp on it. */
const HOOK_LEAD_MS = 1000;

/** Call it inside a transaction. It returns the chats that it changed. */
export async function withholdStored(db: Db, withholdings: readonly Withholding[]): Promise<string[]> {
  const changed = new Set<string>();
  for (const [chat, own] of groupBy(withholdings, ({ chat }) => chat)) {
    const threads = new Map((await loadThreads(db, [chat])).map((thread) => [threadId(thread), thread]));
    for (const { name, losesLocation, covers } of own) {
      // The title may tell of the work that is withheld.
      const blanks = { title: null, ...(losesLocation && { project: null, cwd: null, remote: null }) };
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

/** The first release packed events in a way that nem no longer writes, so a backup of its store loses these threads whole. */
export async function dropFromFirstRelease(db: Db, withholdings: readonly Withholding[]): Promise<string[]> {
  const dropped = withholdings.filter(({ name }) => name !== HOOK_THREAD);
  for (const { chat, name } of dropped)
    await db.deleteFrom("threads").where("chat", "=", chat).where("name", "=", name).execute();
  return dropped.map(({ chat }) => chat);
}
