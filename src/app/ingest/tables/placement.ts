/** Gives each chat of a table its place in the store: the held chat that it is, or an id of its own. */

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

export type PlacementOptions = {
  /** The `ref`s of the held rows that this very file gave. Another store has none. */
  readonly ownRefs?: ReadonlySet<number>;
  /** Its rows are to take the place of those held. */
  readonly replaces?: boolean;
  /** The user says that it corrects some table, although nem has not seen the file before. */
  readonly isNamedCorrection?: boolean;
  /** Called for each held chat that one of the table's turns out to be. */
  readonly onMatch?: (read: TableChat, held: TableChat) => void;
};

/** A chat that is on its way in, with the held chats of the same typed id. */
type Arrival = {
  /** Another store gives one for each version of the reader. */
  readonly updates: NonEmpty<ThreadUpdate>;
  readonly read: TableChat;
  readonly namesakes: readonly TableChat[];
};

export function isTableThread({ name }: { readonly name: string }): boolean {
  return name === TABLE_THREAD;
}

/** The same threads, with those of tables under the ids that they are to be stored by. It only reads the store. */
export async function placeTableChats(
  db: Db,
  threads: readonly ThreadUpdate[],
  options: PlacementOptions = {},
): Promise<ThreadUpdate[]> {
  const chats = [...groupBy(threads.filter(isTableThread), ({ chat }) => chat).values()];
  if (chats.length === 0) return [...threads];
  const placement = new Placement(options);
  // Rows that one chat shares show which table this is a version of, and so settle the others. Hence two passes.
  for await (const arrival of loadArrivals(db, chats)) placement.matchByRows(arrival);
  const placed = new Map<string, ThreadUpdate[]>();
  for await (const arrival of loadArrivals(db, chats)) placed.set(arrival.read.id, placement.place(arrival));
  return [
    ...threads.filter((thread) => !isTableThread(thread)),
    ...chats.flatMap((updates) => placed.get(updates[0].chat) ?? updates),
  ];
}

/** Leaves out a chat that has no namesake, and one that is held from a transcript: its rows keep its id and count for nothing. */
async function* loadArrivals(db: Db, chats: readonly NonEmpty<ThreadUpdate>[]): AsyncGenerator<Arrival> {
  const renamed = groupBy(await listRenamedChats(db), idInTable);
  const families = [...groupBy(chats, ([{ chat }]) => idInTable(chat))];
  for (const batch of inBatches(families, CHATS_PER_BATCH)) {
    const ids = batch.flatMap(([typed]) => [typed, ...(renamed.get(typed) ?? [])]);
    const stored = groupBy(await loadThreads(db, ids), ({ chat }) => idInTable(chat));
    for (const [typed, family] of batch) {
      const held: readonly StoredThread[] = stored.get(typed) ?? [];
      const isAlone = held.length === 0 && family.every(([{ chat }]) => chat === typed);
      if (isAlone || !held.every(isTableThread)) continue;
      const namesakes = held.map(unpackHeld);
      for (const updates of family.toSorted(([a], [b]) => a.chat.localeCompare(b.chat, "en", { numeric: true })))
        yield { updates, read: unpackRead(updates), namesakes };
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

class Placement {
  /** For a chat's id in the table, the held chat that its rows show it to be. */
  private readonly matches = new Map<string, string>();
  /** The ids in the store that this table's chats have been given. */
  private readonly claimed = new Set<string>();
  /** The `ref`s of the tables that this one is a later version of. */
  private readonly versions: Set<number>;

  constructor(private readonly options: PlacementOptions) {
    this.versions = new Set(options.ownRefs);
  }

  matchByRows({ read, namesakes }: Arrival): void {
    const same = namesakes.filter((held) => relateByRows(read, held) === "same");
    const match = same.find((held) => !haveDifferentProjects(read, held)) ?? same[0];
    if (!match) return;
    this.matches.set(read.id, match.id);
    this.claimed.add(match.id);
    // Another store holds many tables, so one chat of it says nothing of the next.
    if (!this.options.ownRefs) return;
    for (const { ref } of listSharedRows(read, match)) if (ref !== UNKNOWN_TABLE) this.versions.add(ref);
  }

  place({ updates, read, namesakes }: Arrival): ThreadUpdate[] {
    const match = this.findMatch(read, namesakes);
    const isTaken = (id: string): boolean => this.claimed.has(id) || namesakes.some((held) => held.id === id);
    const chat = match?.id ?? findFreeId(idInTable(read.id), isTaken);
    this.claimed.add(chat);
    if (match) this.options.onMatch?.(read, match);

    const [first] = updates;
    const moves: ThreadUpdate[] = [];
    const timesHeldElsewhereMs = new Set<number>();
    for (const other of namesakes) {
      const relation = other === match ? "unrelated" : relateByRows(read, other);
      if (relation === "unrelated") continue;
      const shared = listSharedRows(read, other);
      if (relation === "same" && !this.claimed.has(other.id) && !haveDifferentProjects(read, other)) {
        // Two tables had parts of one chat, and this one shows that they belong together.
        this.options.onMatch?.(read, other);
        this.claimed.add(other.id);
        moves.push(takeRowsFrom(other, other.rows, first));
        if (!this.options.replaces) moves.push({ ...first, chat, events: packEvents(other.rows) });
      } else if (this.options.ownRefs && shared.every(({ ref }) => ref === UNKNOWN_TABLE)) {
        // A reader that did not tell tables apart filed these rows under the other chat.
        moves.push(takeRowsFrom(other, shared, first));
      } else for (const { atMs } of shared) timesHeldElsewhereMs.add(atMs);
    }

    const own = updates.map((update): ThreadUpdate => {
      const rows = unpackEvents(update.events).filter(({ atMs }) => !timesHeldElsewhereMs.has(atMs));
      return match && !this.options.replaces
        ? { ...joinRows(update, keepProjectsOfTurns(update, rows, match), match), chat }
        : { ...update, chat, events: packEvents(rows) };
    });
    const isHeldElsewhere = !match && read.rows.every(({ atMs }) => timesHeldElsewhereMs.has(atMs));
    return isHeldElsewhere ? moves : [...own, ...moves];
  }

  private findMatch(read: TableChat, namesakes: readonly TableChat[]): TableChat | undefined {
    const byRows = namesakes.find(({ id }) => id === this.matches.get(read.id));
    if (byRows) return byRows;
    // A chat that a correction has dropped has no rows to go on from.
    const free = namesakes.filter(({ id, rows }) => !this.claimed.has(id) && rows.length > 0);
    const [only, another] = free.filter((held) => !haveDifferentProjects(read, held));
    const isNamed = this.options.isNamedCorrection && this.matches.size === 0 && !another;
    return findContinued(read, free, this.versions) ?? (isNamed ? only : undefined);
  }
}

function takeRowsFrom({ id, project, cwd }: TableChat, rows: readonly ChatEvent[], like: ThreadUpdate): ThreadUpdate {
  const retractedKeys = rows.map(({ key }) => key);
  return { ...like, chat: id, project, cwd, mode: "retract", events: packEvents([]), retractedKeys };
}

/**
 * Two exports of one chat can begin in different projects, as those of two months or of two clients do. The chat is the
 * earlier one's, so the later one's turns are visits. Gives the rows that were read, and the held ones that change.
 */
function keepProjectsOfTurns(update: ThreadUpdate, rows: readonly ChatEvent[], held: TableChat): readonly ChatEvent[] {
  const readStartMs = rows[0]?.atMs ?? Infinity;
  const areExports = listExportRefs(rows).size > 0 && listExportRefs(held.rows).size > 0;
  if (!areExports || !haveDifferentProjects(update, held) || readStartMs === firstRowMs(held)) return rows;
  const asVisits = (later: readonly ChatEvent[], { project, cwd }: ThreadUpdate | TableChat): ChatEvent[] =>
    later.map((row) =>
      isOpener(row) && !row.location && !row.withheld ? { ...row, location: { project, cwd, remote: null } } : row,
    );
  if (readStartMs > firstRowMs(held)) return asVisits(rows, update);

  const readTimesMs = new Set(rows.map(({ atMs }) => atMs));
  const onlyHeld = held.rows.filter(({ atMs }) => !readTimesMs.has(atMs));
  return inTimeOrder([...rows, ...asVisits(onlyHeld, held)]);
}

/**
 * Makes each row count once beside those held. nem's own export may give a row another role, and so another key, than
 * its table or an earlier export did: there the table's row stays, or else the later export's.
 */
function joinRows(update: ThreadUpdate, rows: readonly ChatEvent[], held: TableChat): ThreadUpdate {
  const heldExports = listExportRefs(held.rows);
  const readExports = listExportRefs(rows);
  const heldByKey = new Map(held.rows.map((row) => [row.key, row]));
  const typedTimesMs = new Set(held.rows.flatMap(({ ref, atMs }) => (heldExports.has(ref) ? [] : atMs)));
  const joined = rows
    .filter(({ ref, atMs }) => !readExports.has(ref) || !typedTimesMs.has(atMs))
    // Another machine's paths mean nothing here, so a merge leaves a row with the table that gave it on this one.
    .map((row) => (update.mode === "merge" ? { ...row, ref: heldByKey.get(row.key)?.ref || row.ref } : row));
  const keys = new Set(joined.map(({ key }) => key));
  const timesMs = new Set(joined.map(({ atMs }) => atMs));
  const superseded = held.rows.filter(
    ({ key, ref, atMs }) => heldExports.has(ref) && timesMs.has(atMs) && !keys.has(key),
  );
  const retractedKeys = [...(update.retractedKeys ?? []), ...superseded.map(({ key }) => key)];
  return { ...update, events: packEvents(joined), retractedKeys };
}
