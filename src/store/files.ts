import type { Db, FileRow } from "./schema.js";
import { anyOf, put } from "./statements.js";

export type FileStamp = Pick<FileRow, "path" | "stamp" | "source" | "reader">;

/** Enough of each known file to tell whether it must be read again. */
export function fileStamps(db: Db, paths: readonly string[]): Promise<FileStamp[]> {
  const columns = ["path", "stamp", "source", "reader"] as const;
  return db.selectFrom("files").select(columns).where("path", "in", anyOf(paths)).execute();
}

export function filesAt(db: Db, paths: readonly string[]): Promise<FileRow[]> {
  return db.selectFrom("files").selectAll().where("path", "in", anyOf(paths)).execute();
}

export function saveFiles(db: Db, files: readonly FileRow[]): Promise<void> {
  return put(db, "files", files);
}

export async function rememberedFolders(db: Db): Promise<string[]> {
  return (await db.selectFrom("folders").select("path").execute()).map(({ path }) => path);
}

export function rememberFolders(db: Db, paths: readonly string[]): Promise<void> {
  return put(
    db,
    "folders",
    paths.map((path) => ({ path })),
  );
}

/** The files of the chats that were seen last, where new activity is most likely. */
export async function recentFiles(db: Db, sinceMs: number, mostChats: number): Promise<string[]> {
  const chats = db
    .selectFrom("chats")
    .select("id")
    .where("seen_ms", ">=", sinceMs)
    .orderBy("seen_ms", "desc")
    .limit(mostChats);
  return (await db.selectFrom("files").select("path").where("chat", "in", chats).execute()).map(({ path }) => path);
}
