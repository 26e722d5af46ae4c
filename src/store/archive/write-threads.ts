/** Writes newly read events into the archive, merging them with the stored ones so that none is counted twice. */

import { isDeepStrictEqual } from "node:util";
import type { SelectQueryBuilder } from "kysely";
import { groupBy } from "../../core/collections.js";
import type { ChatEvent } from "../../core/events.js";
import { isSubagent } from "../../core/events.js";
import { concatenateEvents, keepEventsOfGoneRecords, mergeReadings } from "../../core/merge-events.js";
import { compareLocations, isProjectGuessed, type Location } from "../../core/projects.js";
import type { LimitSample } from "../../core/usage-limits.js";
import type { Packed } from "../packing.js";
import { countPackedEvents, PACKING_FORMAT, packEvents, unpackEvents } from "../packing.js";
import type { ArchiveSegmentRow, Db, Schema, ThreadRow } from "../schema.js";
import { upsertRows } from "../statements.js";
import type { EventsByReader } from "./read-threads.js";
import { joinReaders, loadThreadRows, threadId, unpackByReader } from "./read-threads.js";

/** What one pass of a transcript reader over a file found for one thread. */
export type ThreadUpdate = ThreadRow & {
  readonly events: Packed;
  /** The version of the transcript reader. */
  readonly reader: number;
  /**
   * How the events combine with those that are stored.
   * - `append`: the pass began where an earlier one stopped.
   * - `join`: the pass began at the start of the file, and stored events that it lacks stay.
   * - `merge`: the events come from another store. Any that a correction has retracted here are ignored.
   * - `replace`: the user has asked that the stored events be dropped.
   * - `retract`: the pass found no events for this thread, although an older reader of the same file found some.
   */
  readonly mode: "append" | "join" | "merge" | "replace" | "retract";
  /**
   * The times of all the records that were read, including records that produced no event. Events that an older version
   * of the reader stored at these times are dropped.
   */
  readonly recordTimesMs?: readonly number[];
  /**
   * The text of the prompts that were read, used to check whether the stored title is really a prompt. The text is
   * never stored.
   */
  readonly prompts?: readonly string[];
  /** What the records said of the usage limits. Samples are stored apart from the events. */
  readonly limits?: readonly LimitSample[];
  /**
   * The keys of events to remove, because an earlier, wrong reading of the same rows of an imported table produced
   * them.
   */
  readonly retractedKeys?: readonly number[];
  /**
   * The agent's location at the end of the pass, if that is outside the thread's own repository. The import checks it
   * against excluded and forgotten projects, since the thread's title or the file's `cursor` may name it.
   */
  readonly lastVisit?: Location;
  /**
   * True if the thread's location is not a guess: its folder could be inspected, or the agent recorded its repository.
   */
  readonly isLocationCertain?: boolean;
};

type StoredThreadRow = Schema["threads"];

/**
 * Appended events join the thread's last segment if it has fewer events than this. Otherwise they start a new segment.
 */
const SMALL_SEGMENT_EVENTS = 200;

/** Writes the updates in order. Returns the ids of the chats that changed. */
export async function writeThreads(db: Db, updates: readonly ThreadUpdate[]): Promise<Set<string>> {
  const chats = updates.map(({ chat }) => chat);
  const rows = await loadThreadRows(db, chats);
  const stored = new Map(rows.map((thread) => [threadId(thread), thread]));
  const changed = new Set<string>();

  // Nearly all of a first import is new threads, whose packed events are inserted as they are.
  const newThreads = findNewThreads(updates, stored);
  await insertThreads(db, [...newThreads]);
  for (const update of newThreads) {
    stored.set(threadId(update), buildThreadRow(update));
    changed.add(update.chat);
    // Until now, hook events under the subagent's own id may have been mistaken for a chat, so that id is derived again
    // too.
    if (isSubagent(update.name)) changed.add(update.name);
  }

  for (const update of updates) {
    const before = stored.get(threadId(update));
    if (newThreads.has(update) || (!before && update.mode === "retract")) continue;
    const { after, hasNewEvents } =
      before && update.mode === "append"
        ? await append(db, before, update)
        : await joinWithStored(db, before ?? buildThreadRow(update), update);
    if (!hasNewEvents && isDeepStrictEqual(before, after)) continue;
    changed.add(update.chat);
    if (after) {
      stored.set(threadId(after), after);
      await upsertRows(db, "threads", [after]);
    } else {
      stored.delete(threadId(update));
      await db.deleteFrom("threads").where("chat", "=", update.chat).where("name", "=", update.name).execute();
    }
  }
  return changed;
}

/** The first update of each thread that is not stored yet, unless it is a retraction. */
function findNewThreads(
  updates: readonly ThreadUpdate[],
  stored: ReadonlyMap<string, StoredThreadRow>,
): Set<ThreadUpdate> {
  const newThreads = new Set<ThreadUpdate>();
  for (const [id, [first]] of groupBy(updates, threadId)) {
    if (first && first.mode !== "retract" && !stored.has(id)) newThreads.add(first);
  }
  return newThreads;
}

async function insertThreads(db: Db, updates: readonly ThreadUpdate[]): Promise<void> {
  const segments = updates.map((update) => buildSegmentRow(update, update.reader, 0, update.events));
  await upsertRows(db, "threads", updates.map(buildThreadRow));
  await upsertRows(db, "segments", segments);
}

/** The outcome of one update. `after` is the thread's new row, or null where nothing is left of the thread. */
type WriteOutcome = { readonly after: StoredThreadRow | null; readonly hasNewEvents: boolean };

async function append(db: Db, stored: StoredThreadRow, update: ThreadUpdate): Promise<WriteOutcome> {
  const events = unpackEvents(update.events);
  if (events.length > 0) await appendEvents(db, update, events);
  return { after: mergeThreadRows(stored, update, { location: false, title: true }), hasNewEvents: events.length > 0 };
}

async function appendEvents(db: Db, update: ThreadUpdate, events: readonly ChatEvent[]): Promise<void> {
  const { reader } = update;
  const last = await selectSegments(db, update)
    .where("reader", "=", reader)
    .orderBy("ordinal", "desc")
    .limit(1)
    .executeTakeFirst();
  if (last && countPackedEvents(last.events) < SMALL_SEGMENT_EVENTS) {
    const extended = concatenateEvents([unpackEvents(last.events, last.format), events]);
    await upsertRows(db, "segments", [buildSegmentRow(update, reader, last.ordinal, packEvents(extended))]);
  } else {
    const ordinal = last ? last.ordinal + 1 : 0;
    await upsertRows(db, "segments", [buildSegmentRow(update, reader, ordinal, packEvents(events))]);
  }
}

/** Writes an update of any mode but `append`, by merging its events, by key, with all the thread's stored events. */
async function joinWithStored(db: Db, stored: StoredThreadRow, update: ThreadUpdate): Promise<WriteOutcome> {
  const before = unpackByReader(await selectSegments(db, update).orderBy("reader").orderBy("ordinal").execute());
  const retractedKeys = new Set<number>(JSON.parse(stored.retracted ?? "[]"));
  const offered = unpackEvents(update.events);
  const read = update.mode === "merge" ? offered.filter(({ key }) => !retractedKeys.has(key)) : offered;
  // Where two stores have each retracted the other's rows, this store's rows stay.
  const offersRetractedRows = read.length < offered.length;
  const after = joinByReader(before, read, offersRetractedRows ? { ...update, retractedKeys: [] } : update);
  const hasNewEvents = await saveChangedSegments(db, update, before, after);
  const all = joinReaders(after);
  if (update.mode === "retract") return { after: all.length > 0 ? stored : null, hasNewEvents };

  const isNewerReader = [...before.keys()].every((reader) => reader < update.reader);
  const readings = { stored: joinReaders(before), read, all };
  const wins = {
    location: update.mode === "replace" || hasBetterLocation(update, stored, readings, isNewerReader),
    title: hasLaterTitle(update, stored, readings),
  };
  const source = isNewerReader ? update.source : stored.source;
  const retracted = encodeKeys(updateRetractedKeys(retractedKeys, update, readings));
  return { after: { ...mergeThreadRows(stored, update, wins), source, retracted }, hasNewEvents };
}

/**
 * Rewrites a thread's stored segments, which hold `before`, so that they hold `after`. Returns whether anything
 * changed.
 */
async function saveChangedSegments(
  db: Db,
  update: ThreadUpdate,
  before: EventsByReader,
  after: EventsByReader,
): Promise<boolean> {
  let hasChanged = false;
  for (const [reader, events] of after) {
    const old = before.get(reader) ?? [];
    // A file that an agent rewrites whole at each step mostly just grows, so its segments can usually stay.
    const keepsOld = startsWithEvents(events, old);
    if (keepsOld && old.length === events.length) continue;
    hasChanged = true;
    if (!keepsOld) {
      await db
        .deleteFrom("segments")
        .where("chat", "=", update.chat)
        .where("name", "=", update.name)
        .where("reader", "=", reader)
        .execute();
    }
    if (events.length > 0) await appendEvents(db, { ...update, reader }, events.slice(keepsOld ? old.length : 0));
  }
  return hasChanged;
}

function startsWithEvents(events: readonly ChatEvent[], start: readonly ChatEvent[]): boolean {
  if (start.length > events.length) return false;
  return Buffer.compare(packEvents(start), packEvents(events.slice(0, start.length))) === 0;
}

/**
 * The keys that a merge from another store must not bring back: every key that was ever retracted or replaced, except
 * those that the thread now contains.
 */
function updateRetractedKeys(earlier: ReadonlySet<number>, update: ThreadUpdate, readings: Readings): number[] {
  const keys = new Set([...earlier, ...(update.retractedKeys ?? [])]);
  if (update.mode === "replace") {
    for (const { key } of readings.stored) keys.add(key);
  }
  if (keys.size === 0) return [];
  for (const { key } of readings.all) keys.delete(key);
  return [...keys];
}

/**
 * Merges newly read events with the stored ones. Where two versions of the reader have read the same record, the newer
 * version's events win. All other events are kept, unless the update replaces or retracts them.
 */
function joinByReader(stored: EventsByReader, read: readonly ChatEvent[], update: ThreadUpdate): EventsByReader {
  const retracted = new Set(update.retractedKeys);
  const byReader: EventsByReader = new Map();
  let own = read;
  for (const [reader, events] of stored) {
    const kept = update.mode === "replace" ? [] : events.filter(({ key }) => !retracted.has(key));
    byReader.set(reader, reader < update.reader ? keepEventsOfGoneRecords(kept, read, update.recordTimesMs) : kept);
    if (reader > update.reader) own = keepEventsOfGoneRecords(own, kept);
  }
  byReader.set(update.reader, mergeReadings(byReader.get(update.reader) ?? [], own));
  return new Map([...byReader].sort(([a], [b]) => a - b));
}

/** A thread's events: those that were stored, those that were just read, and the two joined. */
type Readings = Readonly<Record<"stored" | "read" | "all", readonly ChatEvent[]>>;

/**
 * Whether the update's location replaces the stored one. If the folders differ, the reading that has the thread's first
 * event wins. For the same folder a newer reader wins, unless it only guesses what git had found. Otherwise
 * `compareLocations` decides, and it prefers a repository that git found.
 */
function hasBetterLocation(
  update: ThreadUpdate,
  stored: StoredThreadRow,
  readings: Readings,
  isNewerReader: boolean,
): boolean {
  const firstKey = readings.all[0]?.key;
  const startsFirst = readings.read[0]?.key === firstKey;
  const heldStartsFirst = readings.stored[0]?.key === firstKey;
  if (update.cwd !== stored.cwd && startsFirst !== heldStartsFirst) return startsFirst;

  // A newer reader's location corrects an older reader's. The exception is a mere guess, made because the folder has
  // gone, which does not replace a repository that was found while the folder existed.
  const isCorrection = isNewerReader && update.mode === "join" && update.cwd === stored.cwd;
  if (isCorrection && (update.isLocationCertain || isProjectGuessed(stored))) return true;
  return compareLocations(update, stored) < 0;
}

/**
 * Whether the update's title replaces the stored one: the reading that contains the thread's last event wins. In a
 * merge, a tie goes to the title that sorts last, so that the order of merging two stores does not matter.
 */
function hasLaterTitle(update: ThreadUpdate, stored: StoredThreadRow, readings: Readings): boolean {
  const lastKey = readings.all.at(-1)?.key;
  const endsLast = readings.read.at(-1)?.key === lastKey;
  const isTie = update.mode === "merge" && endsLast === (readings.stored.at(-1)?.key === lastKey);
  return isTie ? (update.title ?? "") > (stored.title ?? "") : endsLast;
}

/** The stored row, with the location and the title of the new reading where those win. The loser fills any blanks. */
function mergeThreadRows(
  stored: StoredThreadRow,
  read: ThreadRow,
  wins: { location: boolean; title: boolean },
): StoredThreadRow {
  const first = wins.location ? read : stored;
  const second = wins.location ? stored : read;
  return {
    ...stored,
    project: first.project ?? second.project,
    cwd: first.cwd ?? second.cwd,
    remote: first.remote ?? second.remote,
    title: wins.title ? (read.title ?? stored.title) : (stored.title ?? read.title),
    fork: stored.fork || read.fork,
  };
}

function selectSegments(db: Db, { chat, name }: ThreadRow): SelectQueryBuilder<Schema, "segments", ArchiveSegmentRow> {
  return db.selectFrom("segments").selectAll().where("chat", "=", chat).where("name", "=", name);
}

function buildThreadRow(update: ThreadUpdate): StoredThreadRow {
  const { chat, name, source, project, cwd, remote, title, fork, retractedKeys = [] } = update;
  return { chat, name, source, project, cwd, remote, title, fork, retracted: encodeKeys(retractedKeys) };
}

function encodeKeys(keys: readonly number[]): string | null {
  return keys.length > 0 ? JSON.stringify(keys) : null;
}

function buildSegmentRow(
  { chat, name }: ThreadRow,
  reader: number,
  ordinal: number,
  events: Packed,
): ArchiveSegmentRow {
  return { chat, name, reader, ordinal, format: PACKING_FORMAT, events };
}
