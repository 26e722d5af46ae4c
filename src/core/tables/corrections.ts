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
  /** The `ref`s of the held rows that this very file gave. */
  readonly ownRefs: ReadonlySet<number>;
  /** The times of the table's first and last row. */
  readonly firstMs: number;
  readonly lastMs: number;
};

/** The held rows of a chat that the table does not have. */
type LackingRows = {
  /** Rows that the table has corrected or deleted. Beside the table's present rows, they would be counted wrongly. */
  readonly corrected: readonly ChatEvent[];
  /** Rows that the same file gave for another stretch of time, as when it held the export of an earlier month. */
  readonly outside: readonly ChatEvent[];
};

export type MissingChat = {
  /** The chat's held rows that the table gave, and that lie within the table's present stretch of time. */
  readonly rows: readonly ChatEvent[];
  /** The table still has those rows, under another chat's id. */
  readonly isRenamed: boolean;
};

export function findLackingRows(read: TableChat, held: TableChat, table: TableFacts): LackingRows {
  // An export may give a row another role, and so another key. Rows are then compared by time.
  const hasExport = listExportRefs(read.rows).size > 0 || listExportRefs(held.rows).size > 0;
  const identify = (row: ChatEvent): number => (hasExport ? row.atMs : row.key);
  const heldRows = held.rows.filter(({ key }) => !read.retracted.has(key));
  const readIds = new Set(read.rows.map(identify));
  const heldIds = new Set(heldRows.map(identify));
  const lacking = heldRows.filter((row) => !readIds.has(identify(row)));
  const shared = heldRows.filter((row) => readIds.has(identify(row)));
  const added = read.rows.filter((row) => !heldIds.has(identify(row)));

  // A chat that now ends on a new row, amid the held ones, has had its end corrected. One that ends on a held row was
  // only cut there. The same holds for its start.
  const hasMovedStart = added[0] === read.rows[0] && firstRowMs(read) <= lastRowMs(held);
  const hasMovedEnd = added.at(-1) === read.rows.at(-1) && lastRowMs(read) >= firstRowMs(held);
  const isInStretch = ({ atMs }: ChatEvent): boolean =>
    (atMs >= table.firstMs || hasMovedStart) && (atMs <= table.lastMs || hasMovedEnd);

  // A copy of a table under another name may be only a selection. It corrects a row if it has a new one of the same
  // kind.
  const copiedRefs = new Set(shared.map(({ ref }) => ref));
  const addedKinds = new Set(added.map(({ kind }) => kind));
  const isReplacedInCopy = ({ ref, kind }: ChatEvent): boolean => copiedRefs.has(ref) && addedKinds.has(kind);
  const isFromThisFile = ({ ref }: ChatEvent): boolean => table.ownRefs.has(ref);
  return {
    corrected: lacking.filter((row) => isInStretch(row) && (isFromThisFile(row) || isReplacedInCopy(row))),
    outside: lacking.filter((row) => !isInStretch(row) && isFromThisFile(row)),
  };
}

/**
 * Whether the table has the chat from its start, and in another project. An export may only spell a project otherwise.
 */
export function correctsProject(read: TableChat, held: TableChat): boolean {
  if (firstRowMs(read) !== firstRowMs(held) || !haveDifferentProjects(read, held)) return false;
  return listExportRefs(read.rows).size === 0;
}

/**
 * Judges a held chat that the table does not have. Null if the table need not have the chat. `newTimesMs` are the times
 * of the table's rows that their chats in the store do not hold yet.
 */
export function findMissingChat(
  held: TableChat,
  table: TableFacts,
  newTimesMs: ReadonlySet<number>,
): MissingChat | null {
  const fromThisFile = held.rows.filter(({ ref }) => table.ownRefs.has(ref));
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
