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
  /** A stored row's `ref` is a hash of the path of the file that it came from. These values mean this very file. */
  readonly ownFileRefs: ReadonlySet<number>;
  /** The times of the table's first and last row. */
  readonly firstMs: number;
  readonly lastMs: number;
};

/** The stored rows of a chat that the table does not have. */
type MissingRows = {
  /** Rows that the table has corrected or deleted. Beside the table's present rows, they would be counted wrongly. */
  readonly corrected: readonly ChatEvent[];
  /** Rows that the same file gave for another stretch of time, as when it stored the export of an earlier month. */
  readonly outside: readonly ChatEvent[];
};

export type MissingChat = {
  /** The chat's stored rows that the table gave, and that lie within the table's present stretch of time. */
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

  // A chat that now ends on a new row, amid the stored ones, has had its end corrected. One that ends on a stored row was
  // only cut there. The same holds for its start.
  const hasMovedStart = added[0] === read.rows[0] && firstRowMs(read) <= lastRowMs(stored);
  const hasMovedEnd = added.at(-1) === read.rows.at(-1) && lastRowMs(read) >= firstRowMs(stored);
  const isInStretch = ({ atMs }: ChatEvent): boolean =>
    (atMs >= table.firstMs || hasMovedStart) && (atMs <= table.lastMs || hasMovedEnd);

  // A copy of a table under another name may be only a selection. It corrects a row if it has a new one of the same
  // kind.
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
 * Whether the table has the chat from its start, and in another project. An export may only spell a project otherwise.
 */
export function correctsProject(read: TableChat, stored: TableChat): boolean {
  if (firstRowMs(read) !== firstRowMs(stored) || !haveDifferentProjects(read, stored)) return false;
  return listExportRefs(read.rows).size === 0;
}

/**
 * Judges a stored chat that the table does not have. Null if the table need not have the chat. `newTimesMs` are the times
 * of the table's rows that their chats in the store do not hold yet.
 */
export function findMissingChat(
  stored: TableChat,
  table: TableFacts,
  newTimesMs: ReadonlySet<number>,
): MissingChat | null {
  const fromThisFile = stored.rows.filter(({ ref }) => table.ownFileRefs.has(ref));
  const rows = fromThisFile.filter(({ atMs }) => table.firstMs <= atMs && atMs <= table.lastMs);
  if (rows.length === 0) return null;

  // A rename needs two rows that reappear, since times typed to the minute can meet once by chance. Half of the rows
  // are enough, since the others may have been corrected as well.
  const reappearingCount = rows.filter(({ atMs }) => newTimesMs.has(atMs)).length;
  const isBeyondChance = reappearingCount >= Math.min(2, fromThisFile.length);
  if (isBeyondChance && reappearingCount >= rows.length / 2) return { rows, isRenamed: true };

  // An export may leave out a chat that crosses its edge, and a row whose table was not noted may be another table's.
  const crossesEdge = rows.length < fromThisFile.length;
  if (crossesEdge || rows.some(({ ref }) => ref === UNKNOWN_TABLE)) return null;
  return { rows, isRenamed: false };
}
