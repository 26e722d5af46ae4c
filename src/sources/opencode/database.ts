/** Puts the rows of OpenCode's database into the shape of its export. */

import { amount, type Fields, fields, parseJson, text } from "../../core/fields.js";
import { groupBy } from "../../core/group-by.js";
import { Failure } from "../../platform/errors.js";
import type { ForeignDatabase } from "../../platform/foreign-database.js";
import { readChangedChats } from "../reading/changed-chats.js";
import type { Reading } from "../reading/reading.js";
import { withPartsApart } from "./inline-messages.js";
import { readSession } from "./session.js";

export function readDatabase(tables: ForeignDatabase, file: Reading): boolean {
  const present = (...names: string[]): string[] => names.filter((table) => tables.has(table));
  const [sessionTables, messageTables] = [present("session", "session_v2"), present("message", "session_message")];
  if (sessionTables.length === 0 || (messageTables.length === 0 && !tables.has("project"))) return false;
  if (messageTables.length === 0)
    throw new Failure("it is an OpenCode database of a layout that this nem does not know");

  const changes = messageTables.map((table) => `(select max(time_updated) from ${table} where session_id = s.id)`);
  const sessions = sessionTables.flatMap((table) =>
    tables.select(`select *, json_array(${changes}) as changes from ${table} s order by rowid`),
  );
  // Sessions outside any repository share a project whose worktree is the root.
  const projects = tables.has("project") ? tables.select("select id, worktree from project where worktree != '/'") : [];
  const roots = new Map(projects.map(({ id, worktree }) => [id, worktree]));
  readChangedChats(file, sessions, (session) => {
    const rows = (table: string, order: string): Fields[] =>
      tables.has(table)
        ? tables.select(`select * from ${table} where session_id = ? order by ${order}`, session.id)
        : [];
    const parts = groupBy(rows("part", "id"), ({ message_id }) => message_id);
    const older = rows("message", "time_created, id").map((row) => ({
      info: dataOf(row),
      parts: parts.get(row.id)?.map(dataOf),
    }));
    // A session that was begun in the old tables goes on in the new one.
    const lastMs = amount(fields(older.at(-1)?.info.time).created) ?? 0;
    const later = rows("session_message", "seq")
      .map((row) => withPartsApart({ time: { created: row.time_created }, ...dataOf(row), type: row.type }))
      .filter(({ info }) => (amount(fields(fields(info).time).created) ?? 0) > lastMs);
    if (older.length + later.length === 0) sampleUnknownTables(tables, messageTables, session.id);
    readSession(
      { ...session, parentID: session.parent_id, root: roots.get(session.project_id) },
      [...older, ...later],
      file,
    );
  });
  return true;
}

function dataOf(row: Fields): Fields {
  return fields(parseJson(text(row.data)));
}

/** A newer OpenCode may keep a session's messages in a new table. A look at it lets the check for drift see them. */
function sampleUnknownTables(tables: ForeignDatabase, known: readonly string[], session: unknown): void {
  for (const row of tables.select("select name from sqlite_master where type = 'table' and name like '%message%'")) {
    const table = text(row.name);
    if (!known.includes(table) && /^\w+$/.test(table) && tables.has(table, "session_id"))
      tables.select(`select * from ${table} where session_id = ? limit 10`, session);
  }
}
