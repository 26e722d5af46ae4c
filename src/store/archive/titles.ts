/** Removes titles that turned out to be prompts from the archive and from its backups. */

import type { Db, ThreadRow } from "../schema.js";
import { anyOf, setMeta } from "../statements.js";

export async function listTitledChats(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("threads").select("chat").distinct().where("title", "is not", null).execute();
  return rows.map(({ chat }) => chat);
}

/**
 * Clears the threads' titles in the archive. It sets a flag in `meta`, since their bytes remain in the database file
 * until it is scrubbed.
 */
export async function dropTitles(db: Db, threads: readonly Pick<ThreadRow, "chat" | "name">[]): Promise<void> {
  for (const { chat, name } of threads)
    await db.updateTable("threads").set({ title: null }).where("chat", "=", chat).where("name", "=", name).execute();
  if (threads.length > 0) await setMeta(db, "dropped titles");
}

/** Removes from a backup, of any release, every title that the store itself no longer has. */
export async function dropTitlesFromBackup(db: Db, backup: Db): Promise<void> {
  const rows = await db.selectFrom("threads").select("title").distinct().execute();
  const kept = anyOf(rows.map(({ title }) => title).filter((title) => title !== null));
  for (const table of ["threads", "chats"] as const)
    await backup
      .updateTable(table)
      .set({ title: null })
      .where("title", "is not", null)
      .where("title", "not in", kept)
      .execute();
}
