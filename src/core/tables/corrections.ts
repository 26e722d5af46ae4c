/**
 * Finds what a table has corrected since nem last read it. A table is often typed by hand, so a row or a chat that it
 * no longer has may have been a mistake, and not old history.
 */

import type { ChatEvent } from "../events.js";
import {
  firstRowMs,
  haveDifferentProjects,
  lastRowMs,
  listExportRefs,
  type TableChat,
  UNKNOWN_TABLE,
} from "./chat-identity.js";

/** What is known of the table as a whole. */
export type TableFacts = {
  /**
   * The `ref`s that identify this table's file. A stored row's `ref` is a hash of the path of the file that it came
   * from.
   */
  readonly ownFileRefs: ReadonlySet<number>;
  /** The times of the table's first and last row. */
  readonly firstMs: number;
  readonly lastMs: number;
};

/** The stored rows of a chat that the table does not have. */
type MissingRows = {
  /**
   * Rows that the table has corrected or deleted. Keeping them alongside the table's current rows would give wrong
   * totals.
   */
  readonly corrected: readonly ChatEvent[];
  /**
   * Rows that came from the same file but lie outside its current time range, as when the file used to contain an
   * earlier month.
   */
  readonly outside: readonly ChatEvent[];
};

export type MissingChat = {
  /** The chat's stored rows that came from this table, and that lie within the table's current time range. */
  readonly rows: readonly ChatEvent[];
  /** The table still has those rows, under another chat's id. */
  readonly isRenamed: boolean;
};

export function findRowsMissingFromFile(read: TableChat, stored: TableChat, table: TableFacts): MissingRows {
  // An export may give a row another role, and so another key. Rows are then compared by time.
  const hasExport = listExportRefs(read.rows).size > 0 || listExportRefs(stored.rows).size > 0;
  const identify = (row: ChatEvent): number => (hasExport ? row.atMs : row.key);
  const storedRows = stored.rows.filter(({ key }) => !read.retracted.has(key));
  const readIds = new Set(read.rows.map(identify));
  const storedIds = new Set(storedRows.map(identify));
  const lacking = storedRows.filter((row) => !readIds.has(identify(row)));
  const shared = storedRows.filter((row) => readIds.has(identify(row)));
  const added = read.rows.filter((row) => !storedIds.has(identify(row)));

  // If the chat's last row is new, and not earlier than all the stored rows, its end was corrected, so stored rows
  // beyond the table's range count as corrected too. If its last row is already stored, the table was only cut off
  // there. The same applies to the chat's start.
  const hasMovedStart = added[0] === read.rows[0] && firstRowMs(read) <= lastRowMs(stored);
  const hasMovedEnd = added.at(-1) === read.rows.at(-1) && lastRowMs(read) >= firstRowMs(stored);
  const isInStretch = ({ atMs }: ChatEvent): boolean =>
    (atMs >= table.firstMs || hasMovedStart) && (atMs <= table.lastMs || hasMovedEnd);

  // A copy of a table under another name may contain only some of the rows. A row that the copy lacks therefore counts
  // as corrected only if the copy adds a new row of the same kind.
  const copiedRefs = new Set(shared.map(({ ref }) => ref));
  const addedKinds = new Set(added.map(({ kind }) => kind));
  const isReplacedInCopy = ({ ref, kind }: ChatEvent): boolean => copiedRefs.has(ref) && addedKinds.has(kind);
  const isFromThisFile = ({ ref }: ChatEvent): boolean => table.ownFileRefs.has(ref);
  return {
    corrected: lacking.filter((row) => isInStretch(row) && (isFromThisFile(row) || isReplacedInCopy(row))),
    outside: lacking.filter((row) => !isInStretch(row) && isFromThisFile(row)),
  };
}

/**
 * Whether the table corrects the chat's project: it has the chat from its first row, but in a different project.
 * Exports are excepted, since they may spell the same project differently.
 */
export function correctsProject(read: TableChat, stored: TableChat): boolean {
  if (firstRowMs(read) !== firstRowMs(stored) || !haveDifferentProjects(read, stored)) return false;
  return listExportRefs(read.rows).size === 0;
}

/**
 * Decides whether a stored chat that the table lacks was renamed or deleted. Null if there is no reason to expect the
 * chat in the table. `newTimesMs` are the times of the table's rows that are not yet stored under their own chats.
 */
export function findMissingChat(
  stored: TableChat,
  table: TableFacts,
  newTimesMs: ReadonlySet<number>,
): MissingChat | null {
  const fromThisFile = stored.rows.filter(({ ref }) => table.ownFileRefs.has(ref));
  const rows = fromThisFile.filter(({ atMs }) => table.firstMs <= atMs && atMs <= table.lastMs);
  if (rows.length === 0) return null;

  // A rename needs two rows that reappear (or the only row), since one time typed to the minute can coincide by chance.
  // Half of the rows are enough, since the others may have been corrected as well.
  const reappearingCount = rows.filter(({ atMs }) => newTimesMs.has(atMs)).length;
  const isBeyondChance = reappearingCount >= Math.min(2, fromThisFile.length);
  if (isBeyondChance && reappearingCount >= rows.length / 2) return { rows, isRenamed: true };

  // Two cases do not count as a deletion. An export may leave out a chat that extends beyond its time range, and a row
  // whose file was not recorded may be from another table.
  const crossesEdge = rows.length < fromThisFile.length;
  if (crossesEdge || rows.some(({ ref }) => ref === UNKNOWN_TABLE)) return null;
  return { rows, isRenamed: false };
}
