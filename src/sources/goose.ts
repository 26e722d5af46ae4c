import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { splitBefore } from "../core/collections.js";
import {
  contentText,
  type Fields,
  fields,
  flag,
  name,
  parseFields,
  records,
  text,
  time,
  timeInSeconds,
} from "../core/fields.js";
import { listSettingsFolders, preferExisting, xdgDataFolder } from "../platform/app-folders.js";
import { readForeignDatabase } from "../platform/sqlite.js";
import { databaseOnly, readChangedChats } from "./reading/database.js";
import type { Format } from "./reading/format.js";
import { wholeFile } from "./reading/format.js";
import { Message, type ToolCall } from "./reading/message.js";
import type { Reading, Thread } from "./reading/reading.js";
import type { Source } from "./source.js";

export const database = databaseOnly("goose", 3, (tables, file) => {
  if (!tables.has("messages", "session_id", "content_json", "created_timestamp") || !tables.has("sessions"))
    return false;
  const sessions = tables.select(
    "select *, (select max(id) from messages where session_id = s.id) as last from sessions s",
  );
  // An id is only a date and a count, and so is the same on other machines.
  const chats = new Map(
    sessions.map(({ id, created_at }) => [id, `${id}-${text(created_at).replace(/^\S+ |\D/g, "")}`]),
  );
  readChangedChats(file, sessions, (session) => {
    const [id, parent] = [
      text(chats.get(session.id)),
      session.session_type === "sub_agent" ? chats.get(session.parent_session_id) : undefined,
    ];
    const rows = tables.select("select * from messages where session_id = ? order by id", session.id);
    if (rows.length === 0) return;
    const thread = file.thread(parent ?? id, parent && id);
    thread.metadata.cwd = name(session.working_dir);
    thread.metadata.title = name(session.name) ?? name(session.description);
    thread.metadata.isTitleChosen = flag(session.user_set_name);
    readRows(text(session.id), rows, thread, parseFields(session.model_config_json).model_name);
  });
  return true;
});

/** Before version 1.10 a chat was a file: a header, and then a line for each message. */

export const sessionFile: Format = {
  name: "goose-file",
  version: 3,
  claims: (record) => isHeader(record) || isMessage(record),
  ...wholeFile(readFile),
};

function isHeader(record: Fields): boolean {
  return typeof record.description === "string" && ("working_dir" in record || "message_count" in record);
}

function isMessage({ role, created, content }: Fields): boolean {
  return typeof role === "string" && typeof created === "number" && Array.isArray(content);
}

function readFile(lines: readonly Fields[], file: Reading): void {
  const session = basename(file.path, ".jsonl");
  if (isInDatabase(session, join(dirname(file.path), "sessions.db"))) {
    file.isCopy = true;
    return;
  }
  const header = lines.find(isHeader) ?? {};
  const thread = file.thread(session);
  thread.metadata.cwd = name(header.working_dir);
  thread.metadata.title = name(header.description);
  // If Goose moves the chat into its database later on, the turns are that copy's.
  thread.metadata.fork = true;
  const rows = lines.filter(isMessage).map(({ role, created, content, metadata }) => ({
    role,
    created_timestamp: created,
    content_json: content,
    metadata_json: metadata,
  }));
  readRows(session, rows, thread, undefined);
}

/** Goose leaves the files behind when it moves their chats. */
function isInDatabase(session: string, path: string): boolean {
  if (!existsSync(path)) return false;
  return readForeignDatabase(
    path,
    (tables) =>
      tables.has("sessions", "id") && tables.select("select 1 from sessions where id = ?", session).length > 0,
  );
}

export const goose: Source = {
  name: "goose",
  label: "Goose",
  gives: ["subagents", "title"],
  verified: "files",
  places(environment) {
    const root = environment.variables.GOOSE_PATH_ROOT;
    const usual = [
      xdgDataFolder(environment, "goose"),
      ...listSettingsFolders(environment, join("Block", "goose", "data")),
    ];
    return (root ? [join(root, "data")] : preferExisting(usual)).map((folder) => ({
      path: join(folder, "sessions"),
      keeps: (path) => /[\\/]sessions\.db$|\.jsonl$/.test(path),
    }));
  },
  formats: [database, sessionFile],
};

/** A chat's messages, as rows of Goose's database. */

/** A row is written at once. If a prompt's was written later than this, compaction has written its turn again. */
const WRITING_MS = 5000;

/** A date and a count. Any other id is the name of a file from before the database. */
const DATABASE_ID = /^\d{8}_\d{1,5}$/;

export function readRows(session: string, rows: readonly Fields[], thread: Thread, model: unknown): void {
  const identified = DATABASE_ID.test(session) ? rows : withIdsByTime(session, rows);
  for (const turn of splitBefore(identified, isPrompt)) readTurn(turn, thread, model);
}

/** Goose gives a file's messages new ids when it moves them into the database. These are the same in both. */
function withIdsByTime(session: string, rows: readonly Fields[]): Fields[] {
  const counts = new Map<unknown, number>();
  return rows.map((row) => {
    const count = counts.get(row.created_timestamp) ?? 0;
    counts.set(row.created_timestamp, count + 1);
    return { ...row, message_id: `${session} ${count}` };
  });
}

function readTurn(rows: readonly [Fields, ...Fields[]], thread: Thread, model: unknown): void {
  const isAsWritten = writtenAtMs(rows[0]) - timeInSeconds(rows[0].created_timestamp) < WRITING_MS;
  const memory = {};
  for (const row of rows) {
    const [said, calls] = [contentText(partsOf(row, "text")), callsOf(row)];
    // A reply is created at its first token, and written when it is whole.
    const isLast = row.role === "assistant" && calls.length === 0;
    const atMs = (isLast && isAsWritten && writtenAtMs(row)) || timeInSeconds(row.created_timestamp);
    const message = new Message(thread, memory, `goose ${row.message_id ?? row.id} ${row.role} ${atMs}`, atMs);
    if (isPrompt(row)) message.prompt(said, { untimedCalls: rows.flatMap(callsOf).length });
    else if (row.role === "assistant" && isShown(row)) message.reply(said, { model, calls });
    for (const { id, toolResult } of partsOf(row, "toolResponse")) {
      const { status, value } = fields(toolResult);
      message.result(id, contentText(fields(value).content ?? value), status === "error" || fields(value).isError);
    }
  }
}

function writtenAtMs({ timestamp }: Fields): number {
  return time(`${text(timestamp).replace(" ", "T")}Z`);
}

function partsOf(row: Fields | undefined, type: string): Fields[] {
  return records(row?.content_json).filter((part) => part.type === type);
}

function isShown({ metadata_json }: Fields): boolean {
  return parseFields(metadata_json).userVisible !== false;
}

function isPrompt(row: Fields): boolean {
  return row.role === "user" && isShown(row) && partsOf(row, "text").length + partsOf(row, "image").length > 0;
}

function callsOf(row: Fields): ToolCall[] {
  return partsOf(row, "toolRequest").map(({ id, toolCall }) => {
    const call = fields(fields(toolCall).value);
    return { id, tool: call.name, input: fields(call.arguments) };
  });
}
