/**
 * Decides whether a chat in an imported table is one that the store already has. Tables often number their chats from
 * 1, so two tables may give the same id to different chats, called namesakes. The later one is stored as `1~table2`. In
 * this file, `read` is the chat being imported, and `held` is a chat in the store.
 */

import type { ChatEvent } from "../events.js";
import { hashKey } from "../hash.js";
import { settingMatchesPath } from "../projects.js";
import { HOUR_MS } from "../time/durations.js";
import { SESSION_GAP_MS } from "../time/span.js";

/** A chat as one table, or one store, has it. */
export type TableChat = {
  readonly id: string;
  readonly project: string | null;
  readonly cwd: string | null;
  /**
   * The rows, in time order. Here an event's `ref` is a hash of the path of the file that the row was last imported
   * from.
   */
  readonly rows: readonly ChatEvent[];
  /** The keys of the rows that a corrected table has removed. */
  readonly retracted: ReadonlySet<number>;
};

/**
 * What the rows of two namesakes show.
 * - `same`: they are one chat.
 * - `mixed`: they are two chats, but one contains rows of the other.
 * - `unrelated`: the rows show no connection.
 */
type RowRelation = "same" | "mixed" | "unrelated";

/** The `ref` of a row from an older reader, which did not note the row's table. */
export const UNKNOWN_TABLE = 0;

/** The separator between a namesake's own id and its number, as in `1~table2`. */
export const NAMESAKE_INFIX = "~table";

const NAMESAKE_SUFFIX = new RegExp(`(?:${NAMESAKE_INFIX}\\d+)+$`);

/** The id that a stored chat had in its own table. */
export function idInTable(chat: string): string {
  return chat.replace(NAMESAKE_SUFFIX, "");
}

/** The first of `id`, `id~table2`, `id~table3` and so on that is not taken. */
export function findFreeId(id: string, isTaken: (chat: string) => boolean): string {
  let chat = id;
  for (let ordinal = 2; isTaken(chat); ordinal++) chat = `${id}${NAMESAKE_INFIX}${ordinal}`;
  return chat;
}

/** Whether an id looks random or holds a timestamp, as a UUID does and `1` or `support-12` does not. */
export function isUniqueId(chat: string): boolean {
  const id = idInTable(chat);
  const digitCount = id.replace(/\D/g, "").length;
  const changesOfCharacterKind = id.match(/\d[a-z]|[a-z]\d|[a-z][A-Z]/g)?.length ?? 0;
  return digitCount >= 10 || (id.length >= 8 && changesOfCharacterKind >= 3);
}

export function relateByRows(read: TableChat, held: TableChat): RowRelation {
  if (isUniqueId(read.id)) return "same";
  const hasRetractedRow = read.rows.some(({ key }) => held.retracted.has(key));
  if (hasRetractedRow) return "same";

  const sharedCount = listSharedRows(read, held).length;
  if (sharedCount === 0) return "unrelated";
  if (!haveDifferentProjects(read, held)) return "same";
  // One shared row is not enough, since times that were typed to the minute can coincide by chance.
  if (sharedCount < Math.min(2, read.rows.length, held.rows.length)) return "unrelated";

  // The chats share rows but their projects differ. They are still one chat if both begin at the same time, which means
  // that the project was corrected, or if `read` is from `nem export`, which may spell the same project differently.
  const beginTogether = firstRowMs(read) === firstRowMs(held);
  const isExport = listExportRefs(read.rows).size > 0;
  return beginTogether || isExport ? "same" : "mixed";
}

/**
 * Finds the stored chat that `read` continues, although they share no row. That is the chat from an earlier version of
 * the same table, or else one that is close enough in time to be the same session. `earlierVersions` are the `ref`s of
 * those versions.
 */
export function findContinued(
  read: TableChat,
  namesakes: readonly TableChat[],
  earlierVersions: ReadonlySet<number>,
): TableChat | undefined {
  // The gap is negative where the two chats overlap.
  const gapMs = (held: TableChat): number =>
    Math.max(firstRowMs(read) - lastRowMs(held), firstRowMs(held) - lastRowMs(read));

  const isInEarlierVersion = (held: TableChat): boolean => {
    if (!held.rows.some(({ ref }) => earlierVersions.has(ref))) return false;
    // If the projects differ and the times overlap, the project was corrected. If the times do not overlap either, this
    // is a different table that was saved under the same file name.
    return gapMs(held) <= 0 || !haveDifferentProjects(read, held);
  };
  const isSameSession = (held: TableChat): boolean =>
    gapMs(held) >= 0 && gapMs(held) <= SESSION_GAP_MS && !haveDifferentProjects(read, held);

  const nearestFirst = namesakes.toSorted((a, b) => gapMs(a) - gapMs(b));
  return nearestFirst.find(isInEarlierVersion) ?? nearestFirst.find(isSameSession);
}

/**
 * The stored rows that `read` also has, or has retracted. Rows are compared by time, since a role may have been
 * corrected.
 */
export function listSharedRows(read: TableChat, held: TableChat): ChatEvent[] {
  const timesMs = new Set(read.rows.map(({ atMs }) => atMs));
  return held.rows.filter(({ key, atMs }) => timesMs.has(atMs) || read.retracted.has(key));
}

/**
 * The `ref`s (hashed file paths) of the rows that came from a file written by `nem export`. An export may give a row a
 * different role from the one in the original table.
 */
export function listExportRefs(rows: readonly ChatEvent[]): Set<number> {
  const exportedRows = rows.filter(({ stated }) => stated);
  return new Set(exportedRows.map(({ ref }) => ref));
}

type Located = Pick<TableChat, "project" | "cwd">;

/** Whether both projects are known, and neither is another way to write the other, as a name is for a path. */
export function haveDifferentProjects(a: Located, b: Located): boolean {
  if (a.project === null || b.project === null || a.cwd === b.cwd) return false;
  const one = a.project.toLowerCase();
  const other = b.project.toLowerCase();
  return !settingMatchesPath(one, other) && !settingMatchesPath(other, one);
}

export function firstRowMs({ rows }: TableChat): number {
  return rows[0]?.atMs ?? Infinity;
}

export function lastRowMs({ rows }: TableChat): number {
  return rows.at(-1)?.atMs ?? -Infinity;
}

/**
 * The keys by which a forgotten chat is recognised if it is imported again. Other tables may use the same id, so each
 * key combines the id with an hour in which the chat has rows, or with a file that its rows came from.
 */
export function listLocalChatKeys(chat: string, rows: readonly ChatEvent[]): number[] {
  const hours = new Set(rows.map(({ atMs }) => `hour ${Math.floor(atMs / HOUR_MS)}`));
  const tables = new Set(rows.filter(({ ref }) => ref !== UNKNOWN_TABLE).map(({ ref }) => `table ${ref}`));
  return [...hours, ...tables].map((trait) => hashKey(`${trait} ${idInTable(chat)}`));
}
