/** A chat's messages, as rows of Goose's database. */

import { contentText, type Fields, fields, parseFields, records, text, time, timeInSeconds } from "../../core/fields.js";
import { splitBefore } from "../../core/group-by.js";
import { Message, type ToolCall } from "../message.js";
import type { Thread } from "../reading/reading.js";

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
