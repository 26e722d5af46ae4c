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

/** A thread as one pass of one reader saw it. */
export type ThreadUpdate = ThreadRow & {
  readonly events: Packed;
  /** The reader's version. */
  readonly reader: number;
  /**
   * - `append`: the pass began where an earlier one stopped.
   * - `join`: it began at the start, and what else is held stays.
   * - `merge`: it comes from another store, and brings back no row that a correction has taken back.
   * - `replace`: the user has asked that what is held be dropped.
   * - `retract`: it gave this thread nothing, though an older reader of the same file had.
   */
  readonly mode: "append" | "join" | "merge" | "replace" | "retract";
  /** The times of the records that were read, with or without an event. Older readers' events at these times go. */
  readonly recordTimesMs?: readonly number[];
  /** The text of the prompts that were read, for the held title to be compared with. It is never stored. */
  readonly prompts?: readonly string[];
  /** What its records said of the usage limits. They are stored apart from its events. */
  readonly limits?: readonly LimitSample[];
  /** The keys that an earlier, wrong reading of the same rows gave. */
  readonly retractedKeys?: readonly number[];
  /** Where the agent was as the pass ended, if that is another repository. The file's cursor may name it. */
  readonly lastVisit?: Location;
  /** Its folder could be looked at, or the agent recorded its repository. */
  readonly isLocationCertain?: boolean;
};

type HeldThread = Schema["threads"];

/** An append is added to a last segment of fewer events than this, and otherwise starts a new one. */
const SMALL_SEGMENT_EVENTS = 200;

/** Returns the chats that changed. */
export async function writeThreads(db: Db, updates: readonly ThreadUpdate[]): Promise<Set<string>> {
  const rows = await loadThreadRows(
    db,
    updates.map(({ chat }) => chat),
  );
  const held = new Map(rows.map((thread) => [threadId(thread), thread]));
  const updatesOf = groupBy(updates, threadId);
  // Nearly all of a first import is threads that are new, whose bytes need no look.
  const isNew = (update: ThreadUpdate): boolean =>
    !held.has(threadId(update)) && updatesOf.get(threadId(update))?.[0] === update && update.mode !== "retract";
  const fresh = new Set(updates.filter(isNew));
  await upsertRows(db, "threads", [...fresh].map(rowOf));
  await upsertRows(
    db,
    "segments",
    [...fresh].map((update) => segmentOf(update, update.reader, 0, update.events)),
  );
  for (const update of fresh) held.set(threadId(update), rowOf(update));

  const changed = new Set([...fresh].flatMap(({ chat, name }) => (isSubagent(name) ? [chat, name] : chat)));
  for (const update of updates) {
    const before = held.get(threadId(update));
    if (fresh.has(update) || (!before && update.mode === "retract")) continue;
    const { after, hasNewEvents } = await (before && update.mode === "append"
      ? append(db, before, update)
      : joinWithHeld(db, before ?? rowOf(update), update));
    if (!hasNewEvents && isDeepStrictEqual(before, after)) continue;
    changed.add(update.chat);
    if (after) {
      held.set(threadId(after), after);
      await upsertRows(db, "threads", [after]);
    } else {
      held.delete(threadId(update));
      await db.deleteFrom("threads").where("chat", "=", update.chat).where("name", "=", update.name).execute();
    }
  }
  return changed;
}

/** `after` is null where nothing is left of the thread. */
type Written = { readonly after: HeldThread | null; readonly hasNewEvents: boolean };

async function append(db: Db, held: HeldThread, update: ThreadUpdate): Promise<Written> {
  const events = unpackEvents(update.events);
  if (events.length > 0) await appendEvents(db, update, events);
  return { after: metadataOf(held, update, { location: false, title: true }), hasNewEvents: events.length > 0 };
}

async function appendEvents(db: Db, update: ThreadUpdate, events: readonly ChatEvent[]): Promise<void> {
  const { reader } = update;
  const last = await segmentsOf(db, update)
    .where("reader", "=", reader)
    .orderBy("ordinal", "desc")
    .limit(1)
    .executeTakeFirst();
  const segment =
    last && countPackedEvents(last.events) < SMALL_SEGMENT_EVENTS
      ? segmentOf(
          update,
          reader,
          last.ordinal,
          packEvents(concatenateEvents([unpackEvents(last.events, last.format), events])),
        )
      : segmentOf(update, reader, (last?.ordinal ?? -1) + 1, packEvents(events));
  await upsertRows(db, "segments", [segment]);
}

async function joinWithHeld(db: Db, held: HeldThread, update: ThreadUpdate): Promise<Written> {
  const before = unpackByReader(await segmentsOf(db, update).orderBy("reader").orderBy("ordinal").execute());
  const takenBack = new Set<number>(JSON.parse(held.retracted ?? "[]"));
  const offered = unpackEvents(update.events);
  const read = update.mode === "merge" ? offered.filter(({ key }) => !takenBack.has(key)) : offered;
  // Where two stores have each taken back the other's rows, this one's stay.
  const after = joinedByReader(before, read, read.length < offered.length ? { ...update, retractedKeys: [] } : update);
  let hasNewEvents = false;
  for (const [reader, events] of after) {
    const old = before.get(reader) ?? [];
    // A file that is rewritten whole at each step mostly just grows.
    const isKept =
      old.length <= events.length && Buffer.compare(packEvents(old), packEvents(events.slice(0, old.length))) === 0;
    if (isKept && old.length === events.length) continue;
    hasNewEvents = true;
    const { chat, name } = update;
    if (!isKept)
      await db
        .deleteFrom("segments")
        .where("chat", "=", chat)
        .where("name", "=", name)
        .where("reader", "=", reader)
        .execute();
    if (events.length > 0) await appendEvents(db, { ...update, reader }, events.slice(isKept ? old.length : 0));
  }
  const all = joinReaders(after);
  if (update.mode === "retract") return { after: all.length > 0 ? held : null, hasNewEvents };

  const isNewer = [...before.keys()].every((reader) => reader < update.reader);
  const readings = { held: joinReaders(before), read, all };
  const wins = {
    location: update.mode === "replace" || hasBetterLocation(update, held, readings, isNewer),
    title: hasLaterTitle(update, held, readings),
  };
  for (const key of update.retractedKeys ?? []) takenBack.add(key);
  if (update.mode === "replace") for (const { key } of readings.held) takenBack.add(key);
  if (takenBack.size > 0) for (const { key } of all) takenBack.delete(key);
  const [source, retracted] = [isNewer ? update.source : held.source, jsonOf([...takenBack])];
  return { after: { ...metadataOf(held, update, wins), source, retracted }, hasNewEvents };
}

/** Where two readers have read one record, the newer is right. All else of either stays. */
function joinedByReader(held: EventsByReader, read: readonly ChatEvent[], update: ThreadUpdate): EventsByReader {
  const retracted = new Set(update.retractedKeys);
  const byReader: EventsByReader = new Map();
  let own = read;
  for (const [reader, events] of held) {
    const kept = update.mode === "replace" ? [] : events.filter(({ key }) => !retracted.has(key));
    byReader.set(reader, reader < update.reader ? keepEventsOfGoneRecords(kept, read, update.recordTimesMs) : kept);
    if (reader > update.reader) own = keepEventsOfGoneRecords(own, kept);
  }
  byReader.set(update.reader, mergeReadings(byReader.get(update.reader) ?? [], own));
  return new Map([...byReader].sort(([a], [b]) => a - b));
}

/** A thread's events as they were held, as they have been read, and joined. */
type Readings = Readonly<Record<"held" | "read" | "all", readonly ChatEvent[]>>;

/** A chat is where it began. Of two readings that begin alike, the one that knows more wins, whichever came first. */
function hasBetterLocation(
  update: ThreadUpdate,
  held: HeldThread,
  readings: Readings,
  isNewerReader: boolean,
): boolean {
  const firstKey = readings.all[0]?.key;
  const startsFirst = readings.read[0]?.key === firstKey;
  const heldStartsFirst = readings.held[0]?.key === firstKey;
  if (update.cwd !== held.cwd && startsFirst !== heldStartsFirst) return startsFirst;

  // A newer reader corrects an older one, but what git once showed of a folder that has gone outranks a guess.
  const isCorrection = isNewerReader && update.mode === "join" && update.cwd === held.cwd;
  if (isCorrection && (update.isLocationCertain || isProjectGuessed(held))) return true;
  return compareLocations(update, held) < 0;
}

/** The title is that of the reading which ends last. Two stores that end alike must agree, whichever is merged first. */
function hasLaterTitle(update: ThreadUpdate, held: HeldThread, readings: Readings): boolean {
  const lastKey = readings.all.at(-1)?.key;
  const endsLast = readings.read.at(-1)?.key === lastKey;
  const isTie = update.mode === "merge" && endsLast === (readings.held.at(-1)?.key === lastKey);
  return isTie ? (update.title ?? "") > (held.title ?? "") : endsLast;
}

/** What is held, with the location and the title of the new reading where those win. Each fills the other's blanks. */
function metadataOf(held: HeldThread, read: ThreadRow, wins: { location: boolean; title: boolean }): HeldThread {
  const first = wins.location ? read : held;
  const second = wins.location ? held : read;
  return {
    ...held,
    project: first.project ?? second.project,
    cwd: first.cwd ?? second.cwd,
    remote: first.remote ?? second.remote,
    title: wins.title ? (read.title ?? held.title) : (held.title ?? read.title),
    fork: held.fork || read.fork,
  };
}

function segmentsOf(db: Db, { chat, name }: ThreadRow): SelectQueryBuilder<Schema, "segments", ArchiveSegmentRow> {
  return db.selectFrom("segments").selectAll().where("chat", "=", chat).where("name", "=", name);
}

function rowOf({
  chat,
  name,
  source,
  project,
  cwd,
  remote,
  title,
  fork,
  retractedKeys = [],
}: ThreadUpdate): HeldThread {
  return { chat, name, source, project, cwd, remote, title, fork, retracted: jsonOf(retractedKeys) };
}

function jsonOf(keys: readonly number[]): string | null {
  return keys.length > 0 ? JSON.stringify(keys) : null;
}

function segmentOf({ chat, name }: ThreadRow, reader: number, ordinal: number, events: Packed): ArchiveSegmentRow {
  return { chat, name, reader, ordinal, format: PACKING_FORMAT, events };
}
