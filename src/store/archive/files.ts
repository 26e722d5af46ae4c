/** The files that have been read, and the folders that the user has imported. */

import { hashKey } from "../../core/hash.js";
import type { TimeHints } from "../../core/time/parse-time.js";
import type { Db, FileRow } from "../schema.js";
import { anyOf, selectInBulk, upsertRows } from "../statements.js";

export type FileSummary = Pick<FileRow, "path" | "stamp" | "source" | "reader" | "problem">;

/** With this many paths or more, reading the whole table is quicker than looking each path up. */
const FULL_SCAN_FROM_PATHS = 1000;

/**
 * The columns that show whether each file must be read again. With `FULL_SCAN_FROM_PATHS` paths or more, the result
 * includes every stored file, and not only those asked for.
 */
export function listFileSummaries(db: Db, paths: readonly string[]): Promise<FileSummary[]> {
  const columns = ["path", "stamp", "source", "reader", "problem"] as const;
  const all = db.selectFrom("files").select(columns);
  return paths.length < FULL_SCAN_FROM_PATHS ? all.where("path", "in", anyOf(paths)).execute() : selectInBulk(db, all);
}

export function loadFileRows(db: Db, paths: readonly string[]): Promise<FileRow[]> {
  return db.selectFrom("files").selectAll().where("path", "in", anyOf(paths)).execute();
}

export function saveFiles(db: Db, files: readonly FileRow[]): Promise<void> {
  return upsertRows(db, "files", files);
}

export async function dropFiles(db: Db, paths: readonly string[]): Promise<void> {
  if (paths.length > 0) await db.deleteFrom("files").where("path", "in", anyOf(paths)).execute();
}

/**
 * Turns a path into `#` and its hash. A file with a forgotten or excluded chat is stored under this name, since its
 * real path may name the chat.
 */
export function anonymisePath(path: string): string {
  return path.startsWith("#") ? path : `#${hashKey(path)}`;
}

/**
 * The files whose path has been anonymised, and so starts with `#`. The condition is written as a range, so that SQLite
 * can use the primary key.
 */
export function listAnonymousFiles(db: Db): Promise<FileRow[]> {
  return db.selectFrom("files").selectAll().where("path", ">=", "#").where("path", "<", "$").execute();
}

/** Makes the next import read these chats' files from their start. */
export async function markFilesForRereading(db: Db, chats: Iterable<string>): Promise<void> {
  await db.updateTable("files").set({ reader: "" }).where("chat", "in", anyOf(chats)).execute();
}

export function listFiles(db: Db): Promise<Pick<FileRow, "path" | "source" | "chat" | "problem" | "skipped_lines">[]> {
  return db
    .selectFrom("files")
    .select(["path", "source", "chat", "problem", "skipped_lines"])
    .orderBy("path")
    .execute();
}

export async function listRememberedFolders(db: Db): Promise<{ path: string; hints: TimeHints }[]> {
  const rows = await db.selectFrom("folders").selectAll().execute();
  return rows.map(({ path, hints }) => ({ path, hints: JSON.parse(hints) }));
}

export async function rememberFolders(db: Db, paths: readonly string[], hints: TimeHints): Promise<void> {
  const known = new Map((await listRememberedFolders(db)).map((folder) => [folder.path, folder.hints]));
  const rows = paths.map((path) => ({ path, hints: JSON.stringify({ ...known.get(path), ...hints }) }));
  await upsertRows(db, "folders", rows);
}

/** The files of the most recently active chats, where new activity is most likely. */
export async function listRecentFiles(db: Db, sinceMs: number, mostChats: number): Promise<string[]> {
  const chats = db
    .selectFrom("chats")
    .select("id")
    .where("seen_ms", ">=", sinceMs)
    .orderBy("seen_ms", "desc")
    .limit(mostChats);
  const rows = await db.selectFrom("files").select("path").where("chat", "in", chats).execute();
  return rows.map(({ path }) => path);
}
