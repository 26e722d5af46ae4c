import { type Fields, fields, fieldsIn, name, records, text, timeInSeconds } from "../../core/fields.js";
import { splitBefore } from "../../core/group-by.js";
import { Message, titleUnlessPrompt } from "../message.js";
import { readChangedChats } from "../reading/changed-chats.js";
import { databaseOnly } from "../reading/database-only.js";
import type { Thread } from "../reading/reading.js";

/** No model answers so soon. Until July 2026, Hermes stamped all of a turn's rows as it saved them, at the end. */
const SAVING_MS = 50;

export const database = databaseOnly("hermes", 2, (tables, file) => {
  if (!tables.has("messages", "session_id", "tool_call_id", "finish_reason") || !tables.has("sessions", "title"))
    return false;
  const summaries = tables.select(
    "select s.id, s.title, max(m.id) from sessions s join messages m on m.session_id = s.id group by s.id",
  );
  const sessionOf = (id: unknown): Fields => tables.select("select * from sessions where id = ?", id ?? null)[0] ?? {};
  readChangedChats(file, summaries, ({ id }) => {
    const session = sessionOf(id);
    const parent = sessionOf(session.parent_session_id);
    // A chat that goes on from another has a parent too, which ended for that reason.
    const isSubagent = parent.id !== undefined && !/^(?:compress|branch)/.test(text(parent.end_reason));
    const thread = isSubagent ? file.thread(`${parent.id}`, `${id}`) : file.thread(`${id}`);
    const rows = tables.select("select * from messages where session_id = ? order by id", id);
    thread.metadata.cwd = name(session.cwd);
    if (!isSubagent) thread.metadata.title = titleUnlessPrompt(session.title, text(rows[0]?.content));
    for (const turn of splitBefore(rows, isOpener)) readTurn(turn, session, thread);
  });
  return true;
});

function isOpener({ role, display_kind }: Fields): boolean {
  return role === "user" && display_kind !== "model_switch";
}

function readTurn(rows: readonly [Fields, ...Fields[]], { model, git_branch }: Fields, thread: Thread): void {
  const startMs = timeInSeconds(rows[0].timestamp);
  const isTimed = timeInSeconds(rows.find(({ role }) => role === "assistant")?.timestamp) - startMs >= SAVING_MS;
  const memory = {};
  for (const row of rows) {
    const said = text(row.content);
    const message = new Message(
      thread,
      memory,
      `hermes ${row.id} ${row.timestamp}`,
      isTimed ? timeInSeconds(row.timestamp) : startMs,
    );
    if (isOpener(row) && said.startsWith("[ASYNC DELEGATION")) message.add({ kind: "wake" });
    else if (isOpener(row)) message.prompt(said, { branch: name(git_branch) });
    else if (row.role === "tool") message.result(row.tool_call_id, text(fieldsIn(said).output), fieldsIn(said).error);
    else if (row.role === "assistant") {
      const calls = records(row.tool_calls).map(({ id, function: call }) => ({
        id,
        tool: fields(call).name,
        input: fieldsIn(fields(call).arguments),
      }));
      message.reply(said, { model, calls });
    }
  }
}
