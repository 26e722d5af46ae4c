/** Before version 1.10 a chat was a file: a header, and then a line for each message. */

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Fields, name } from "../../core/fields.js";
import { readForeignDatabase } from "../../platform/foreign-database.js";
import type { Reading } from "../reading/reading.js";
import { wholeFile } from "../reading/whole-file.js";
import type { Format } from "../source.js";
import { readRows } from "./rows.js";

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
