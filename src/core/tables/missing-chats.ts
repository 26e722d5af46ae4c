/** Tells which chats a table has lost since it was last read, and whether they only have other ids now. */

import type { ChatEvent } from "../events.js";
import type { TableFacts } from "./corrections.js";
import { type TableChat, UNKNOWN_TABLE } from "./same-chat.js";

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
