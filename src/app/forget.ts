import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ALL_TIME } from "../core/time-range.js";
import { openSqlite } from "../platform/sqlite.js";
import { refreshDerived } from "../store/derive.js";
import { type Doomed, erase, scrub, withDependants } from "../store/forgetting.js";
import { connect, STORE_FILE } from "../store/open.js";
import { etasWritten } from "../store/queries.js";
import { chatRecordPath, recordsFolder } from "./eta/record.js";
import { isTargeted, type Scope } from "./scope/scope.js";

export function doomedIn(scope: Scope): Doomed {
  const { target, history } = scope;
  const meant = target.is === "projects" ? target.projects : [];
  return {
    chats: history.chats.filter((chat) => isTargeted(scope, chat)).map(({ id }) => id),
    projects: [...history.projects].filter(([, project]) => meant.includes(project)).map(([path]) => path),
  };
}

/** Removes it from the store, the store's backups and nem's own ETA records. Returns the files that may still hold it. */
export async function forget({ history: { db } }: Scope, listed: Doomed, dataFolder: string): Promise<string[]> {
  const doomed = await withDependants(db, listed);
  const records = (await etasWritten(db, ALL_TIME))
    .filter(({ chat, project }) => doomed.chats.includes(chat ?? "") || doomed.projects.includes(project ?? ""))
    .map(({ file }) => file)
    .filter((file) => file.startsWith(recordsFolder(dataFolder)));
  for (const file of [...records, ...doomed.chats.map((chat) => chatRecordPath(dataFolder, chat))])
    rmSync(file, { force: true });

  const unclean: string[] = [];
  for (const name of readdirSync(dataFolder).filter((file) => file.startsWith(`${STORE_FILE}.`))) {
    const path = join(dataFolder, name);
    // A backup that was cut off is no use to anyone.
    if (name.endsWith(".tmp")) rmSync(path, { force: true });
    else if (name.endsWith(".bak") && !(await eraseBackup(path, doomed))) unclean.push(path);
  }
  await erase(db, doomed);
  await refreshDerived(db);
  return (await scrub(db)) ? unclean : [...unclean, join(dataFolder, `${STORE_FILE}-wal`)];
}

async function eraseBackup(path: string, doomed: Doomed): Promise<boolean> {
  const backup = connect(openSqlite(path));
  try {
    await erase(backup, doomed);
    return await scrub(backup);
  } catch {
    return false;
  } finally {
    await backup.destroy();
  }
}
