/**
 * Gives each chat of a table its id in the store: that of the held chat which it turns out to be, or a free one. Tables
 * often number their chats from 1, so an equal id proves nothing. Chats with the same id in their tables are namesakes.
 */

import { groupBy, inBatches, type NonEmpty } from "../../../core/collections.js";
import { type ChatEvent, isOpener, TABLE_THREAD } from "../../../core/events.js";
import {
  findContinued,
  findFreeId,
  firstRowMs,
  haveDifferentProjects,
  idInTable,
  listExportRefs,
  listSharedRows,
  relateByRows,
  type TableChat,
  UNKNOWN_TABLE,
} from "../../../core/tables/chat-identity.js";
import { CHATS_PER_BATCH } from "../../../store/archive/load-chats.js";
import { joinReaders, loadThreads, type StoredThread, unpackByReader } from "../../../store/archive/read-threads.js";
import type { ThreadUpdate } from "../../../store/archive/write-threads.js";
import { packEvents, unpackEvents } from "../../../store/packing.js";
import { listRenamedChats } from "../../../store/queries/table-chats.js";
import type { Db } from "../../../store/schema.js";

type PlacementOptions = {
  /** The `ref`s of the held rows that this very file gave. Undefined when the chats come from another store. */
  readonly ownRefs?: ReadonlySet<number>;
  /** The table's rows are to take the place of those held. */
  readonly replaces?: boolean;
  /** The user says that the file corrects some table, although nem has not seen the file before. */
  readonly isNamedCorrection?: boolean;
  /** Called for each held chat that turns out to be one of the table's chats. */
  readonly onMatch?: (read: TableChat, held: TableChat) => void;
};

/** A table's chat that is on its way into the store. */
type Arrival = {
  /** A file gives one update. Another store gives one for each version of the reader. */
  readonly updates: NonEmpty<ThreadUpdate>;
  /** The rows of all the updates. */
  readonly read: TableChat;
  /** The held chats that had the same id in their tables. */
  readonly namesakes: readonly TableChat[];
};

/** What to do about the rows that an arrival shares with other namesakes than its match. */
type Overlaps = {
  /** The updates that take rows from those namesakes, or move the rows to the arrival's chat. */
  readonly moves: readonly ThreadUpdate[];
  /** The times of the rows that stay with another chat. The arrival leaves them out, so that they count once. */
  readonly timesHeldElsewhereMs: ReadonlySet<number>;
};

export function isTableThread({ name }: { readonly name: string }): boolean {
  return name === TABLE_THREAD;
}

/** Returns the threads, with those of tables under the ids that they are to be stored by. The store is only read. */
export async function placeTableChats(
  db: Db,
  threads: readonly ThreadUpdate[],
  options: PlacementOptions = {},
): Promise<ThreadUpdate[]> {
  const chats = [...groupBy(threads.filter(isTableThread), ({ chat }) => chat).values()];
  if (chats.length === 0) return [...threads];

  // The first pass matches the chats that share rows with held ones. That shows which earlier table this one is a
  // version of, and the second pass needs to know that for the chats that share no row.
  const placement = new Placement(options);
  for await (const arrival of loadArrivals(db, chats)) placement.matchByRows(arrival);
  const placed = new Map<string, ThreadUpdate[]>();
  for await (const arrival of loadArrivals(db, chats)) placed.set(arrival.read.id, placement.place(arrival));

  const otherThreads = threads.filter((thread) => !isTableThread(thread));
  const tableThreads = chats.flatMap((updates) => placed.get(updates[0].chat) ?? updates);
  return [...otherThreads, ...tableThreads];
}

/** Yields the chats that need placing, each with its namesakes. Every other chat keeps its id. */
async function* loadArrivals(db: Db, chats: readonly NonEmpty<ThreadUpdate>[]): AsyncGenerator<Arrival> {
  const renamedById = groupBy(await listRenamedChats(db), idInTable);
  const arrivingById = [...groupBy(chats, ([{ chat }]) => idInTable(chat))];
  for (const batch of inBatches(arrivingById, CHATS_PER_BATCH)) {
    const storeIds = batch.flatMap(([id]) => [id, ...(renamedById.get(id) ?? [])]);
    const heldById = groupBy(await loadThreads(db, storeIds), ({ chat }) => idInTable(chat));
    for (const [id, arriving] of batch) {
      const held: readonly StoredThread[] = heldById.get(id) ?? [];
      const hasNoNamesake = held.length === 0 && arriving.every(([{ chat }]) => chat === id);
      // Rows of a chat that an agent has recorded keep its id, and then count for nothing beside its transcript.
      const isAgentsChat = !held.every(isTableThread);
      if (hasNoNamesake || isAgentsChat) continue;

      const namesakes = held.map(unpackHeld);
      const inIdOrder = arriving.toSorted(([a], [b]) => a.chat.localeCompare(b.chat, "en", { numeric: true }));
      for (const updates of inIdOrder) yield { updates, read: unpackRead(updates), namesakes };
    }
  }
}

export function unpackHeld({ chat, project, cwd, segments, retracted }: StoredThread): TableChat {
  const rows = inTimeOrder(joinReaders(unpackByReader(segments)));
  return { id: chat, project, cwd, rows, retracted: new Set(JSON.parse(retracted ?? "[]")) };
}

function unpackRead(updates: NonEmpty<ThreadUpdate>): TableChat {
  const [{ chat, project, cwd, retractedKeys }] = updates;
  const rows = inTimeOrder(updates.flatMap(({ events }) => unpackEvents(events)));
  return { id: chat, project, cwd, rows, retracted: new Set(retractedKeys) };
}

function inTimeOrder(rows: readonly ChatEvent[]): ChatEvent[] {
  return rows.toSorted((a, b) => a.atMs - b.atMs);
}

/** The decisions for one table. Call `matchByRows` for every arrival before `place` for any. */
class Placement {
  /** For an arriving chat's id, the id of the held chat that its rows show it to be. */
  private readonly matches = new Map<string, string>();
  /** The ids in the store that this table's chats have been given. */
  private readonly claimed = new Set<string>();
  /** The `ref`s of the tables that this one is a later version of. */
  private readonly earlierVersions: Set<number>;

  constructor(private readonly options: PlacementOptions) {
    this.earlierVersions = new Set(options.ownRefs);
  }

  matchByRows({ read, namesakes }: Arrival): void {
    const same = namesakes.filter((held) => relateByRows(read, held) === "same");
    const match = same.find((held) => !haveDifferentProjects(read, held)) ?? same[0];
    if (!match) return;
    this.matches.set(read.id, match.id);
    this.claimed.add(match.id);
    // Another store holds many tables, so the table of one of its chats says nothing of the next chat.
    if (!this.options.ownRefs) return;
    for (const { ref } of listSharedRows(read, match)) {
      if (ref !== UNKNOWN_TABLE) this.earlierVersions.add(ref);
    }
  }

  /** Returns the updates to store for an arrival, under its id in the store. */
  place(arrival: Arrival): ThreadUpdate[] {
    const { updates, read, namesakes } = arrival;
    const match = this.findMatch(read, namesakes);
    const isTaken = (id: string): boolean => this.claimed.has(id) || namesakes.some((held) => held.id === id);
    const chat = match?.id ?? findFreeId(idInTable(read.id), isTaken);
    this.claimed.add(chat);
    if (match) this.options.onMatch?.(read, match);

    const { moves, timesHeldElsewhereMs } = this.resolveOverlaps(arrival, chat, match);
    const isAllHeldElsewhere = !match && read.rows.every(({ atMs }) => timesHeldElsewhereMs.has(atMs));
    if (isAllHeldElsewhere) return [...moves];

    const own = updates.map((update): ThreadUpdate => {
      const rows = unpackEvents(update.events).filter(({ atMs }) => !timesHeldElsewhereMs.has(atMs));
      if (!match || this.options.replaces) return { ...update, chat, events: packEvents(rows) };
      const locatedRows = keepProjectsOfTurns(update, rows, match);
      return { ...joinRows(update, locatedRows, match), chat };
    });
    return [...own, ...moves];
  }

  private findMatch(read: TableChat, namesakes: readonly TableChat[]): TableChat | undefined {
    const matchByRows = namesakes.find(({ id }) => id === this.matches.get(read.id));
    if (matchByRows) return matchByRows;

    // A held chat that a correction has dropped has no rows, so nothing can continue it.
    const unclaimed = namesakes.filter(({ id, rows }) => !this.claimed.has(id) && rows.length > 0);
    const continued = findContinued(read, unclaimed, this.earlierVersions);
    if (continued) return continued;

    // A correction may have changed every time. With no shared row anywhere, the user's word and a single candidate
    // decide.
    if (!this.options.isNamedCorrection || this.matches.size > 0) return undefined;
    const inSameProject = unclaimed.filter((held) => !haveDifferentProjects(read, held));
    return inSameProject.length === 1 ? inSameProject[0] : undefined;
  }

  /** `chat` is the id that the arrival has been given. */
  private resolveOverlaps({ updates, read, namesakes }: Arrival, chat: string, match: TableChat | undefined): Overlaps {
    const [template] = updates;
    const moves: ThreadUpdate[] = [];
    const timesHeldElsewhereMs = new Set<number>();
    for (const other of namesakes) {
      if (other === match) continue;
      const relation = relateByRows(read, other);
      if (relation === "unrelated") continue;

      const shared = listSharedRows(read, other);
      if (relation === "same" && !this.claimed.has(other.id) && !haveDifferentProjects(read, other)) {
        // Two earlier tables each had a part of this chat, and this table shows that the parts belong together.
        this.options.onMatch?.(read, other);
        this.claimed.add(other.id);
        moves.push(retractRows(other, other.rows, template));
        if (!this.options.replaces) moves.push({ ...template, chat, events: packEvents(other.rows) });
      } else if (this.options.ownRefs && shared.every(({ ref }) => ref === UNKNOWN_TABLE)) {
        // An older reader, which did not tell tables apart, filed the shared rows under the other chat.
        moves.push(retractRows(other, shared, template));
      } else {
        for (const { atMs } of shared) timesHeldElsewhereMs.add(atMs);
      }
    }
    return { moves, timesHeldElsewhereMs };
  }
}

/** Makes the update that takes rows from a held chat. `template` is any thread of the arriving table. */
function retractRows(
  { id, project, cwd }: TableChat,
  rows: readonly ChatEvent[],
  template: ThreadUpdate,
): ThreadUpdate {
  const retractedKeys = rows.map(({ key }) => key);
  return { ...template, chat: id, project, cwd, mode: "retract", events: packEvents([]), retractedKeys };
}

/**
 * Two of nem's own exports of one chat can begin in different projects, as the exports of two months or of two clients
 * do. The chat belongs to the earlier export's project, so the later export's turns become visits to their own.
 * Returns the rows that were read, and the held rows that must change.
 */
function keepProjectsOfTurns(update: ThreadUpdate, rows: readonly ChatEvent[], held: TableChat): readonly ChatEvent[] {
  const readStartMs = rows[0]?.atMs ?? Infinity;
  const heldStartMs = firstRowMs(held);
  const areExports = listExportRefs(rows).size > 0 && listExportRefs(held.rows).size > 0;
  if (!areExports || !haveDifferentProjects(update, held) || readStartMs === heldStartMs) return rows;
  if (readStartMs > heldStartMs) return markAsVisits(rows, update);

  const readTimesMs = new Set(rows.map(({ atMs }) => atMs));
  const onlyHeld = held.rows.filter(({ atMs }) => !readTimesMs.has(atMs));
  return inTimeOrder([...rows, ...markAsVisits(onlyHeld, held)]);
}

function markAsVisits(rows: readonly ChatEvent[], { project, cwd }: Pick<TableChat, "project" | "cwd">): ChatEvent[] {
  return rows.map((row) => {
    if (!isOpener(row) || row.location || row.withheld) return row;
    return { ...row, location: { project, cwd, remote: null } };
  });
}

/**
 * Makes each row count once beside those held. nem's own export may give a row another role, and so another key, than
 * the original table or an earlier export did. Of two rows at one time the original's stays, or else the later
 * export's.
 */
function joinRows(update: ThreadUpdate, rows: readonly ChatEvent[], held: TableChat): ThreadUpdate {
  const heldExports = listExportRefs(held.rows);
  const readExports = listExportRefs(rows);
  const heldOriginals = held.rows.filter(({ ref }) => !heldExports.has(ref));
  const originalTimesMs = new Set(heldOriginals.map(({ atMs }) => atMs));
  const repeatsOriginal = ({ ref, atMs }: ChatEvent): boolean => readExports.has(ref) && originalTimesMs.has(atMs);
  let joined = rows.filter((row) => !repeatsOriginal(row));
  if (update.mode === "merge") joined = keepHeldRefs(joined, held);

  const keys = new Set(joined.map(({ key }) => key));
  const timesMs = new Set(joined.map(({ atMs }) => atMs));
  const superseded = held.rows.filter(
    ({ key, ref, atMs }) => heldExports.has(ref) && timesMs.has(atMs) && !keys.has(key),
  );
  const retractedKeys = [...(update.retractedKeys ?? []), ...superseded.map(({ key }) => key)];
  return { ...update, events: packEvents(joined), retractedKeys };
}

/**
 * A `ref` is a hash of a table's path. Another machine's paths mean nothing here, so a merged row keeps the held `ref`.
 */
function keepHeldRefs(rows: readonly ChatEvent[], held: TableChat): ChatEvent[] {
  const heldRefs = new Map(held.rows.map(({ key, ref }) => [key, ref]));
  return rows.map((row) => {
    const heldRef = heldRefs.get(row.key) ?? UNKNOWN_TABLE;
    return heldRef === UNKNOWN_TABLE ? row : { ...row, ref: heldRef };
  });
}
