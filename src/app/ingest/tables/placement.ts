/**
 * Gives each chat of a table its id in the store: the id of the stored ("held") chat that it turns out to be, or else
 * an unused one. Tables often number their chats from 1, so an equal id proves nothing. Chats that have the same id in
 * their own tables are called namesakes.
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
  /**
   * The `ref`s of the stored rows that came from this same file. In a table's rows, `ref` is a hash of the table's
   * path. Undefined when the chats come from another store.
   */
  readonly ownRefs?: ReadonlySet<number>;
  /** Whether the table's rows are to replace the stored ones. */
  readonly replaces?: boolean;
  /** Set when nem has not seen the file before, and the user named it alone with `--replace`, as a correction. */
  readonly isNamedCorrection?: boolean;
  /** Called for each stored chat that turns out to be one of the table's chats. */
  readonly onMatch?: (read: TableChat, held: TableChat) => void;
};

/** A table's chat that is on its way into the store. */
type Arrival = {
  /** A file gives one update. Another store gives one for each version of the reader. */
  readonly updates: NonEmpty<ThreadUpdate>;
  /** The rows of all the updates. */
  readonly read: TableChat;
  /** The stored chats that had the same id in their own tables. */
  readonly namesakes: readonly TableChat[];
};

/** What to do about rows that an arriving chat shares with namesakes other than the one that it matches. */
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

  // The first pass matches the chats that share rows with stored chats. That shows which earlier table this one is a
  // version of, which the second pass needs in order to place the chats that share no row.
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
      // If an agent has recorded a chat with this id, the rows keep the id. The transcript is then counted, and they
      // are not.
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
  /** Maps an arriving chat's id to the id of the stored chat that it matches by shared rows. */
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
    // Chats merged from another store may come from many tables, so one chat's table says nothing of the next chat's.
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

    // A stored chat that a correction has dropped has no rows, so nothing can continue it.
    const unclaimed = namesakes.filter(({ id, rows }) => !this.claimed.has(id) && rows.length > 0);
    const continued = findContinued(read, unclaimed, this.earlierVersions);
    if (continued) return continued;

    // A correction may have changed every timestamp. So if the user named the file as a correction and none of its
    // chats matched by rows, a namesake is accepted if it is the only one in the same project.
    if (!this.options.isNamedCorrection || this.matches.size > 0) return undefined;
    const inSameProject = unclaimed.filter((held) => !haveDifferentProjects(read, held));
    return inSameProject.length === 1 ? inSameProject[0] : undefined;
  }

  /**
   * Decides what happens to the rows that an arrival shares with other namesakes. `chat` is the arrival's id in the
   * store.
   */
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

/** Makes the update that retracts rows from a stored chat. `template` is any thread of the arriving table. */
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
 * do. The chat belongs to the project of the export that starts earlier, so the other export's turns are marked as
 * visits to the project that it names. Returns the rows that were read, and the stored rows that must change.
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
 * Joins arriving rows with the stored ones so that no row counts twice. nem's own export may give a row a different
 * role, and so a different key, than the original table or an earlier export did. Of two rows with the same time, the
 * original table's is kept. Between two exports, the arriving row is kept.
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
 * Gives each row that is merged from another store the `ref` that it already has in this one. A `ref` is a hash of a
 * table's path, and another machine's paths mean nothing here.
 */
function keepHeldRefs(rows: readonly ChatEvent[], held: TableChat): ChatEvent[] {
  const heldRefs = new Map(held.rows.map(({ key, ref }) => [key, ref]));
  return rows.map((row) => {
    const heldRef = heldRefs.get(row.key) ?? UNKNOWN_TABLE;
    return heldRef === UNKNOWN_TABLE ? row : { ...row, ref: heldRef };
  });
}
