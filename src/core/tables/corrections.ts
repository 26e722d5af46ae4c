/** A table is often typed by hand, so a row that it no longer has may have been a mistake and not old history. */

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
  /** The times of its first and its last row. */
  readonly firstMs: number;
  readonly lastMs: number;
};

export type LackingRows = {
  /** Held rows that the table has corrected or deleted. Beside its own, they would be counted wrongly. */
  readonly corrected: readonly ChatEvent[];
  /** Rows that it gave for another stretch of time, as an export of an earlier month does. */
  readonly outside: readonly ChatEvent[];
};

export function findLackingRows(read: TableChat, held: TableChat, table: TableFacts): LackingRows {
  const hasExport = listExportRefs(read.rows).size + listExportRefs(held.rows).size > 0;
  const identify = (row: ChatEvent): number => (hasExport ? row.atMs : row.key);
  const kept = held.rows.filter(({ key }) => !read.retracted.has(key));
  const readIds = new Set(read.rows.map(identify));
  const keptIds = new Set(kept.map(identify));
  const lacking = kept.filter((row) => !readIds.has(identify(row)));
  const added = read.rows.filter((row) => !keptIds.has(identify(row)));

  // A table that ends on a new row, in the midst of those held, has moved its end. One that ends on a held row was cut there.
  const hasMovedStart = added[0] === read.rows[0] && firstRowMs(read) <= lastRowMs(held);
  const hasMovedEnd = added.at(-1) === read.rows.at(-1) && lastRowMs(read) >= firstRowMs(held);
  const isInStretch = ({ atMs }: ChatEvent): boolean =>
    (atMs >= table.firstMs || hasMovedStart) && (atMs <= table.lastMs || hasMovedEnd);

  // A copy under another name is a correction only if it has rows in place of those it lacks. Else it may be a selection.
  const copiedRefs = new Set(kept.flatMap((row) => (readIds.has(identify(row)) ? row.ref : [])));
  const addedKinds = new Set(added.map(({ kind }) => kind));
  const isOwn = ({ ref }: ChatEvent): boolean => table.ownRefs.has(ref);
  const isReplacedInCopy = ({ ref, kind }: ChatEvent): boolean => copiedRefs.has(ref) && addedKinds.has(kind);
  return {
    corrected: lacking.filter((row) => isInStretch(row) && (isOwn(row) || isReplacedInCopy(row))),
    outside: lacking.filter((row) => !isInStretch(row) && isOwn(row)),
  };
}

/** Whether the table has the chat from its start, and in another project. An export may spell a project otherwise. */
export function correctsProject(read: TableChat, held: TableChat): boolean {
  return (
    firstRowMs(read) === firstRowMs(held) && haveDifferentProjects(read, held) && listExportRefs(read.rows).size === 0
  );
}

/** Tells which chats a table has lost since it was last read, and whether they only have other ids now. */

export type MissingChat = {
  /** The held rows that the table gave for its present stretch of time. */
  readonly rows: readonly ChatEvent[];
  /** They are in the table under another id. */
  readonly isRenamed: boolean;
};

/**
 * Judges a held chat that the table does not have. `newTimesMs` are the times of the table's rows that their chats do
 * not hold yet. Null if the table need not have the chat.
 */
export function findMissingChat(
  held: TableChat,
  table: TableFacts,
  newTimesMs: ReadonlySet<number>,
): MissingChat | null {
  const given = held.rows.filter(({ ref }) => table.ownRefs.has(ref));
  const rows = given.filter(({ atMs }) => table.firstMs <= atMs && atMs <= table.lastMs);
  if (rows.length === 0) return null;
  const reappearing = rows.filter(({ atMs }) => newTimesMs.has(atMs)).length;
  // Times that were typed to the minute can meet once by chance, and some rows may have been corrected as well.
  if (reappearing >= Math.max(Math.min(2, given.length), rows.length / 2)) return { rows, isRenamed: true };
  // An export may leave out a chat that crosses its edge, and a row whose table was not noted may be another table's.
  const isDeleted = rows.length === given.length && rows.every(({ ref }) => ref !== UNKNOWN_TABLE);
  return isDeleted ? { rows, isRenamed: false } : null;
}
