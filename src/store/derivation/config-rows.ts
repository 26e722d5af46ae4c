/** The derived rows that depend on the config: what each project is called, and which chats and titles are hidden. */

import { sql } from "kysely";
import type { Visit } from "../../core/visits.js";
import type { Db, Schema } from "../schema.js";
import { anyOf, deleteMeta, setMeta, upsertRows } from "../statements.js";
import { deriveChats } from "./derive.js";
import { findChatsWithRelatives } from "./relatives.js";

export function listProjectRows(db: Db): Promise<Schema["projects"][]> {
  return db.selectFrom("projects").selectAll().execute();
}

/** The distinct locations that chats worked in away from where they began, each with its key in `projects`. */
export async function listVisits(db: Db): Promise<(Visit & { readonly key: number })[]> {
  const rows = await db
    .selectFrom("visits")
    .innerJoin("chats", "chats.id", "visits.chat")
    .select(["visits.location as key", "visits.project", "visits.cwd", "visits.remote"])
    .select(["chats.project as startProject", "chats.cwd as startCwd", "chats.remote as startRemote"])
    .groupBy("visits.location")
    .execute();
  return rows.map(({ key, project, cwd, remote, startProject, startCwd, startRemote }) => ({
    key,
    location: { project, cwd, remote },
    start: { project: startProject, cwd: startCwd, remote: startRemote },
  }));
}

/**
 * Whether the `projects` table must be rebuilt after these chats have changed. It must if a location is new or no
 * longer used, or if a visible chat began in a location that had only hidden chats.
 */
export async function areNamesOutdated(db: Db, chats: Iterable<string>): Promise<boolean> {
  const changed = anyOf(chats);
  const { rows } = await sql`
    select 1 from chats where id in ${changed} and id not in hidden_chats
      and location not in (select location from projects where name is not null)
    union all select 1 from visits where chat in ${changed} and location not in (select location from projects)
    union all select 1 from projects
      where not exists (select 1 from chats where chats.location = projects.location)
        and not exists (select 1 from visits where visits.location = projects.location)
    limit 1`.execute(db);
  return rows.length > 0;
}

export type Visibility = {
  readonly projects: readonly Schema["projects"][];
  readonly hiddenChats: readonly string[];
  readonly hidesTitles: boolean;
};

export async function saveVisibility(db: Db, { projects, hiddenChats, hidesTitles }: Visibility): Promise<void> {
  await db.deleteFrom("projects").execute();
  await upsertRows(db, "projects", projects);
  if (hidesTitles) await setMeta(db, "hides titles");
  else await deleteMeta(db, "hides titles");

  const changed = await replaceHiddenChats(db, hiddenChats);
  if (changed.length === 0) return;
  // The forecaster cannot unlearn one chat, so its saved state is dropped.
  await deleteMeta(db, "forecaster");
  // When a chat is hidden, a visible fork becomes the owner of their shared history, so chats with forks are derived
  // again.
  await deriveChats(db, await findChatsWithRelatives(db, changed));
}

/** Returns the chats that have become hidden or visible. */
async function replaceHiddenChats(db: Db, hiddenChats: readonly string[]): Promise<string[]> {
  const oldRows = await db.deleteFrom("hidden_chats").returning("chat").execute();
  const newRows = hiddenChats.map((chat) => ({ chat }));
  await upsertRows(db, "hidden_chats", newRows);

  const wasHidden = new Set(oldRows.map(({ chat }) => chat));
  const isHidden = new Set(hiddenChats);
  const newlyHidden = hiddenChats.filter((chat) => !wasHidden.has(chat));
  const newlyVisible = [...wasHidden].filter((chat) => !isHidden.has(chat));
  return [...newlyHidden, ...newlyVisible];
}
