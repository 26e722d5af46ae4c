import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { groupBy } from "../../core/collections.js";
import {
  amount,
  contentText,
  type Fields,
  fields,
  parseFields,
  parseJson,
  records,
  text,
  time,
} from "../../core/fields.js";
import { Failure } from "../../platform/errors.js";
import { listPathsOrEmpty, readDocumentOrEmpty } from "../../platform/files/optional-files.js";
import type { ForeignDatabase } from "../../platform/sqlite.js";
import { readChangedChats } from "../reading/database.js";
import type { Format } from "../reading/format.js";
import type { Reading } from "../reading/reading.js";
import type { SideFacts } from "../source.js";
import { readSession } from "./session.js";

export const transcript: Format = {
  name: "opencode",
  version: 3,

  /** What `opencode export` prints. */
  claims: (record) => typeof fields(record.info).id === "string" && Array.isArray(record.messages),

  read(record, file) {
    const info = fields(record.info);
    const messages = records(record.messages).map((message) => ("info" in message ? message : withPartsApart(message)));
    readSession({ directory: fields(info.location).directory, ...info }, messages, file);
  },

  readDatabase,
};

/** Puts the rows of OpenCode's database into the shape of its export. */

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

/** Before its database, OpenCode kept a JSON file for each session, each message and each part. */

const SESSION_FILE = /^(.*[\\/]storage)[\\/]session[\\/][^\\/]+[\\/](ses_[^\\/]+)\.json$/;

export const jsonFiles: Format = {
  name: "opencode-files",
  version: transcript.version,
  isReadWhole: true,
  claims: (record, path) => "projectID" in record && SESSION_FILE.exec(path)?.[2] === text(record.id),
  read(session, file) {
    const [, storage, id] = SESSION_FILE.exec(file.path) ?? [];
    if (storage === undefined || id === undefined) return;
    const messages = listPathsOrEmpty(join(storage, "message", id)).map((path) => ({
      info: readDocument(path),
      parts: listPathsOrEmpty(join(storage, "part", basename(path, ".json")))
        .sort()
        .map(readDocument),
    }));
    const createdMs = ({ info }: { info: Fields }): number => time(fields(info.time).created);
    readSession(
      session,
      messages.sort((a, b) => createdMs(a) - createdMs(b)),
      file,
    );
  },
};

export function isSessionFile(path: string): boolean {
  return SESSION_FILE.test(path);
}

/** The files that are read along with a session's own. */
export function isStorageSideFile(path: string): boolean {
  return /[\\/]storage[\\/](?:message[\\/]ses_|part[\\/]msg_|(?:project|session_diff|todo)[\\/])/.test(path);
}

/** A new message changes its session's folder of messages. */
export function messageFacts(path: string): SideFacts | undefined {
  const [, storage, id] = SESSION_FILE.exec(path) ?? [];
  if (storage === undefined || id === undefined) return undefined;
  return { fingerprint: statSync(join(storage, "message", id), { throwIfNoEntry: false })?.mtimeMs.toString() };
}

function readDocument(path: string): Fields {
  return parseFields(readDocumentOrEmpty(path));
}

/** From 2.0 a message is flat, with its parts inside it, in the database and in an export alike. */

/** Puts such a message into the shape that version 1 exports. */
export function withPartsApart(message: Fields): Fields {
  const synthetic = message.type === "synthetic";
  const role = synthetic ? "user" : message.type;
  const info = { ...message, role, modelID: fields(message.model).id };
  if (role === "user") return { info, parts: [{ type: "text", text: message.text, synthetic }] };
  return { info, parts: records(message.content).map((part) => (part.type === "tool" ? toolPart(part) : part)) };
}

function toolPart(part: Fields): Fields {
  const { created, ran, completed } = fields(part.time);
  const state = fields(part.state);
  return {
    type: "tool",
    tool: part.name,
    callID: part.id,
    state: { output: contentText(state.content), ...state, time: { start: ran ?? created, end: completed } },
  };
}
