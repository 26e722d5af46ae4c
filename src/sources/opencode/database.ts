/** Puts the rows of OpenCode's database into the shape of its export. */

import { amount, type Fields, fields, list, parseJson, text } from "../../core/fields.js";
import { groupBy } from "../../core/group-by.js";
import { Failure } from "../../platform/errors.js";
import type { Tables } from "../../platform/foreign-database.js";
import { readChangedChats } from "../reading/changed-chats.js";
import type { Reading } from "../reading/reading.js";
import { readSession } from "./session.js";

export function readDatabase(tables: Tables, file: Reading): boolean {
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
      .map(inlineMessage)
      .filter(({ info }) => (amount(fields(fields(info).time).created) ?? 0) > lastMs);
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

/** From 2.0 a row holds a whole message, with its parts inline. */
function inlineMessage(row: Fields): Fields {
  const data = dataOf(row);
  const parts = list(data.content)
    .map(fields)
    .map((part) => {
      const { created, ran, completed } = fields(part.time);
      const state = { ...fields(part.state), time: { start: ran ?? created, end: completed } };
      return part.type === "tool" ? { type: "tool", tool: part.name, callID: part.id, state } : part;
    });
  const synthetic = row.type === "synthetic";
  const role = synthetic ? "user" : row.type;
  const info = { time: { created: row.time_created }, ...data, role, modelID: fields(data.model).id };
  return { info, parts: role === "user" ? [{ type: "text", text: data.text, synthetic }] : parts };
}
