import {
  contentText,
  type Fields,
  fields,
  fieldsIn,
  flag,
  name,
  records,
  text,
  time,
  timeInSeconds,
} from "../../core/fields.js";
import { splitBefore } from "../../core/group-by.js";
import { Message, type ToolCall } from "../message.js";
import { readChangedChats } from "../reading/changed-chats.js";
import { databaseOnly } from "../reading/database-only.js";
import type { Thread } from "../reading/reading.js";

/** A row is written at once. If a prompt's was written later than this, compaction has written its turn again. */
const WRITING_MS = 5000;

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
    thread.metadata.title = name(session.name);
    thread.metadata.isTitleChosen = flag(session.user_set_name);
    for (const turn of splitBefore(rows, isPrompt))
      readTurn(turn, thread, fieldsIn(session.model_config_json).model_name);
  });
  return true;
});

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
  return fieldsIn(metadata_json).userVisible !== false;
}

function isPrompt(row: Fields): boolean {
  return row.role === "user" && isShown(row) && partsOf(row, "text").length > 0;
}

function callsOf(row: Fields): ToolCall[] {
  return partsOf(row, "toolRequest").map(({ id, toolCall }) => {
    const call = fields(fields(toolCall).value);
    return { id, tool: call.name, input: fields(call.arguments) };
  });
}
