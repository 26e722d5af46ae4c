/**
 * Tells whether a table's chat is one that the store holds. Tables often number their chats from 1, so two tables may
 * give one id to different chats, called namesakes. The later one is stored as `1~table2`. In this folder, `read` is a
 * chat as it arrives, and `held` a chat as the store has it.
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
  /** In time order. A row's `ref` is a hash of the path of the table that gave the row last. */
  readonly rows: readonly ChatEvent[];
  /** The keys of rows that a correction has taken back. */
  readonly retracted: ReadonlySet<number>;
};

/**
 * What the rows of two namesakes show.
 * - `same`: they are one chat.
 * - `mixed`: they are two chats, of which one holds rows of the other.
 * - `unrelated`: the rows show nothing.
 */
type RowRelation = "same" | "mixed" | "unrelated";

/** The `ref` of a row from an older reader, which did not note the row's table. */
export const UNKNOWN_TABLE = 0;

/** What stands between a namesake's own id and its number, as in `1~table2`. */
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
  // Times that were typed to the minute can meet once by chance.
  if (sharedCount < Math.min(2, read.rows.length, held.rows.length)) return "unrelated";

  // The projects differ. That is a correction if both begin together, and an export may spell a project otherwise.
  const beginTogether = firstRowMs(read) === firstRowMs(held);
  const isExport = listExportRefs(read.rows).size > 0;
  return beginTogether || isExport ? "same" : "mixed";
}

/**
 * Finds the held chat that `read` continues, although they share no row: the chat of an earlier version of the same
 * table, or else one whose session goes on in `read`. `earlierVersions` are the `ref`s of those versions.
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
    // Another project at the same time is a correction. At another time it shows another table, saved under the same
    // name.
    return gapMs(held) <= 0 || !haveDifferentProjects(read, held);
  };
  const isSameSession = (held: TableChat): boolean =>
    gapMs(held) >= 0 && gapMs(held) <= SESSION_GAP_MS && !haveDifferentProjects(read, held);

  const nearestFirst = namesakes.toSorted((a, b) => gapMs(a) - gapMs(b));
  return nearestFirst.find(isInEarlierVersion) ?? nearestFirst.find(isSameSession);
}

/**
 * The held rows that `read` has too, or has taken back. Rows are compared by time, since a role may have been
 * corrected.
 */
export function listSharedRows(read: TableChat, held: TableChat): ChatEvent[] {
  const timesMs = new Set(read.rows.map(({ atMs }) => atMs));
  return held.rows.filter(({ key, atMs }) => timesMs.has(atMs) || read.retracted.has(key));
}

/**
 * The `ref`s of those of the rows' tables that `nem export` wrote. An export's roles may differ from its original's.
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
 * The keys by which a forgotten chat is known again. Other tables may use its id, so each key adds an hour or a table.
 */
export function listLocalChatKeys(chat: string, rows: readonly ChatEvent[]): number[] {
  const hours = new Set(rows.map(({ atMs }) => `hour ${Math.floor(atMs / HOUR_MS)}`));
  const tables = new Set(rows.filter(({ ref }) => ref !== UNKNOWN_TABLE).map(({ ref }) => `table ${ref}`));
  return [...hours, ...tables].map((trait) => hashKey(`${trait} ${idInTable(chat)}`));
}
