/** Puts the rows of OpenCode's database into the shape of its export. */

import { amount, type Fields, fields, list, parseJson, text } from "../../core/fields.js";
import { MINUTE_MS } from "../../core/format.js";
import { Failure } from "../../platform/errors.js";
import type { Tables } from "../../platform/foreign-database.js";
import type { Reading } from "../reading/reading.js";
import { readSession } from "./session.js";

/** A part can change while its message and its session do not, but only this soon after one of them did. */
const SETTLING_MS = 15 * MINUTE_MS;

export function readDatabase(tables: Tables, file: Reading): boolean {
  const present = (...names: string[]): string[] => names.filter((table) => tables.has(table));
  const [sessionTables, messageTables] = [present("session", "session_v2"), present("message", "session_message")];
  if (sessionTables.length === 0 || (messageTables.length === 0 && !tables.has("project"))) return false;
  if (messageTables.length === 0)
    throw new Failure("it is an OpenCode database of a layout that this nem does not know");

  const sinceMs = (amount(file.memory.changedAtMs) ?? 0) - SETTLING_MS;
  const changes = messageTables.map((table) => tables.greatest(table, "time_updated", "session_id"));
  // Sessions outside any repository share a project whose worktree is the root.
  const projects = tables.has("project") ? [...tables.rows("project")].filter(({ worktree }) => worktree !== "/") : [];
  const roots = new Map(projects.map(({ id, worktree }) => [id, worktree]));
  for (const session of sessionTables.flatMap((table) => [...tables.rows(table)])) {
    const id = text(session.id);
    const changedAtMs = Math.max(amount(session.time_updated) ?? 0, ...changes.map((change) => change.get(id) ?? 0));
    if (changedAtMs < sinceMs) continue;
    file.memory.changedAtMs = Math.min(
      Math.max(amount(file.memory.changedAtMs) ?? 0, changedAtMs),
      file.modifiedAtMs + SETTLING_MS,
    );
    const older = tables.has("part") ? messagesOf(tables, id) : [];
    const newer = tables.has("session_message") ? [...tables.rows("session_message", { session_id: id }, "seq")] : [];
    // A session that was begun in the old tables goes on in the new one.
    const lastMs = amount(fields(fields(older.at(-1)?.info).time).created) ?? 0;
    const later = newer
      .map(inlineMessage)
      .filter(({ info }) => (amount(fields(fields(info).time).created) ?? 0) > lastMs);
    readSession(
      { ...session, parentID: session.parent_id, root: roots.get(session.project_id) },
      [...older, ...later],
      file,
    );
  }
  return true;
}

function dataOf(row: Fields): Fields {
  return fields(parseJson(text(row.data)));
}

function messagesOf(tables: Tables, session_id: string): Fields[] {
  const parts = new Map<unknown, Fields[]>();
  for (const row of tables.rows("part", { session_id }, "id"))
    parts.set(row.message_id, [...(parts.get(row.message_id) ?? []), dataOf(row)]);
  return [...tables.rows("message", { session_id }, "time_created, id")].map((row) => ({
    info: dataOf(row),
    parts: parts.get(row.id),
  }));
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
