/** The rows that say how the config has the store shown: what each project is called, and what is hidden. */

import { sql } from "kysely";
import type { Visit } from "../../core/visits.js";
import type { Db, Schema } from "../schema.js";
import { anyOf, deleteMeta, setMeta, upsertRows } from "../statements.js";
import { deriveChats } from "./derive.js";
import { findChatsWithRelatives } from "./relatives.js";

export function listProjectRows(db: Db): Promise<Schema["projects"][]> {
  return db.selectFrom("projects").selectAll().execute();
}

/** Each distinct visit, with its key in `projects`. */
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
 * Whether projects must be named again, after these chats have changed: a location has come or gone, or a chat has
 * begun where only hidden ones had.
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
  await (hidesTitles ? setMeta(db, "hides titles") : deleteMeta(db, "hides titles"));

  const hidden = new Set((await db.deleteFrom("hidden_chats").returning("chat").execute()).map(({ chat }) => chat));
  await upsertRows(
    db,
    "hidden_chats",
    hiddenChats.map((chat) => ({ chat })),
  );
  const changed = [...hiddenChats.filter((chat) => !hidden.delete(chat)), ...hidden];
  if (changed.length === 0) return;
  // What the forecaster has learned from a chat cannot be taken out again.
  await deleteMeta(db, "forecaster");
  await deriveChats(db, await findChatsWithRelatives(db, changed));
}
