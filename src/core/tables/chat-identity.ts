/** Tells whether a table's chat is one that the store holds under the same typed id. */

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
  /** In time order. A row's `ref` is a hash of the path of the table that gave it last. */
  readonly rows: readonly ChatEvent[];
  /** The keys of rows that a correction has taken back. */
  readonly retracted: ReadonlySet<number>;
};

/** The `ref` of a row whose reader did not note its table. */
export const UNKNOWN_TABLE = 0;

export function firstRowMs({ rows }: TableChat): number {
  return rows[0]?.atMs ?? Infinity;
}

export function lastRowMs({ rows }: TableChat): number {
  return rows.at(-1)?.atMs ?? -Infinity;
}

/** The tables among these rows' that are nem's own export, whose roles say who spoke and not what a table called them. */
export function listExportRefs(rows: readonly ChatEvent[]): Set<number> {
  return new Set(rows.flatMap(({ stated, ref }) => (stated ? ref : [])));
}

/** The held rows that the other has too. They are known by their times, since a role may have been corrected. */
export function listSharedRows(read: TableChat, held: TableChat): ChatEvent[] {
  const timesMs = new Set(read.rows.map(({ atMs }) => atMs));
  return held.rows.filter(({ key, atMs }) => timesMs.has(atMs) || read.retracted.has(key));
}

type Located = Pick<TableChat, "project" | "cwd">;

export function haveDifferentProjects(a: Located, b: Located): boolean {
  if (a.project === null || b.project === null || a.cwd === b.cwd) return false;
  const one = a.project.toLowerCase();
  const other = b.project.toLowerCase();
  return !settingMatchesPath(one, other) && !settingMatchesPath(other, one);
}

/**
 * - `same`: the rows show that they are one chat.
 * - `mixed`: they are two chats, of which one holds rows of the other.
 * - `unrelated`: the rows show nothing.
 */
export type RowRelation = "same" | "mixed" | "unrelated";

export function relateByRows(read: TableChat, held: TableChat): RowRelation {
  if (isUniqueId(read.id) || read.rows.some(({ key }) => held.retracted.has(key))) return "same";
  const shared = listSharedRows(read, held).length;
  if (shared === 0) return "unrelated";
  if (!haveDifferentProjects(read, held)) return "same";
  // Times that were typed to the minute can meet once by chance.
  if (shared < Math.min(2, read.rows.length, held.rows.length)) return "unrelated";
  return firstRowMs(read) === firstRowMs(held) || listExportRefs(read.rows).size > 0 ? "same" : "mixed";
}

/**
 * The held chat that goes on in one with which it shares no row: that of an earlier version of the same table, or else
 * one whose sitting it continues. `versions` are the `ref`s of those earlier versions.
 */
export function findContinued(
  read: TableChat,
  namesakes: readonly TableChat[],
  versions: ReadonlySet<number>,
): TableChat | undefined {
  const gapMs = (held: TableChat): number =>
    Math.max(firstRowMs(read) - lastRowMs(held), firstRowMs(held) - lastRowMs(read));
  const nearest = namesakes.toSorted((a, b) => gapMs(a) - gapMs(b));
  return (
    // Another project at the same time is a correction. At another time it is another table, saved under the same name.
    nearest.find(
      (held) =>
        held.rows.some(({ ref }) => versions.has(ref)) && (gapMs(held) <= 0 || !haveDifferentProjects(read, held)),
    ) ?? nearest.find((held) => gapMs(held) >= 0 && gapMs(held) <= SESSION_GAP_MS && !haveDifferentProjects(read, held))
  );
}

/** Tables often count their chats from 1, so two may give one id to different chats. The later is stored as `1~table2`. */

export const NAMESAKE_INFIX = "~table";

const NAMESAKE_SUFFIX = new RegExp(`(?:${NAMESAKE_INFIX}\\d+)+$`);

/** The id that a chat had in its own table. */
export function idInTable(chat: string): string {
  return chat.replace(NAMESAKE_SUFFIX, "");
}

/** The first id for a chat of this typed id that is not taken. */
export function findFreeId(typed: string, isTaken: (chat: string) => boolean): string {
  let chat = typed;
  for (let ordinal = 2; isTaken(chat); ordinal++) chat = `${typed}${NAMESAKE_INFIX}${ordinal}`;
  return chat;
}

/** Whether it looks random or holds a timestamp, as a UUID does and `1` or `support-12` does not. */
export function isUniqueId(id: string): boolean {
  const chat = idInTable(id);
  const digitRuns = chat.match(/\d+/g) ?? [];
  const mixes = chat.match(/\d[a-z]|[a-z]\d|[a-z][A-Z]/g) ?? [];
  return digitRuns.join("").length >= 10 || (chat.length >= 8 && mixes.length >= 3);
}

/** The keys by which a forgotten chat is known again. Other tables may use its id, so each key adds an hour or a table. */
export function listLocalChatKeys(chat: string, rows: readonly ChatEvent[]): number[] {
  const hours = new Set(rows.map(({ atMs }) => `hour ${Math.floor(atMs / HOUR_MS)}`));
  const tables = new Set(rows.filter(({ ref }) => ref !== UNKNOWN_TABLE).map(({ ref }) => `table ${ref}`));
  return [...hours, ...tables].map((trait) => hashKey(`${trait} ${idInTable(chat)}`));
}
