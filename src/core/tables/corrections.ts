/** A table is often typed by hand, so a row that it no longer has may have been a mistake and not old history. */

import type { ChatEvent } from "../events.js";
import { lastRowMs, haveDifferentProjects, listExportRefs, firstRowMs, type TableChat } from "./same-chat.js";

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
  return firstRowMs(read) === firstRowMs(held) && haveDifferentProjects(read, held) && listExportRefs(read.rows).size === 0;
}
