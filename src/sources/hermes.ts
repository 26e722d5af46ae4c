import { join } from "node:path";
import { splitBefore } from "../core/collections.js";
import { type Fields, fields, name, parseFields, records, text, timeInSeconds } from "../core/fields.js";
import { preferExisting, windowsLocalFolder } from "../platform/app-folders.js";
import { databaseOnly, readChangedChats } from "./reading/database.js";
import { Message } from "./reading/message.js";
import type { Thread } from "./reading/reading.js";
import type { Source } from "./source.js";

/** No model answers so soon. Until July 2026, Hermes stamped all of a turn's rows as it saved them, at the end. */
const SAVING_MS = 50;

const UNTIMED =
  "Hermes stamped some turns all at their end. They have no length, and their time counts as a wait for you";

export const database = databaseOnly("hermes", 3, (tables, file) => {
  if (!tables.has("messages", "session_id", "tool_call_id", "finish_reason") || !tables.has("sessions", "title"))
    return false;
  const summaries = tables.select(
    "select s.id, s.title, max(m.id) from sessions s join messages m on m.session_id = s.id group by s.id",
  );
  const selectSession = (id: unknown, columns: string): Fields =>
    tables.select(`select ${columns} from sessions where id = ?`, id ?? null)[0] ?? {};
  const parentColumns = tables.has("sessions", "end_reason") ? "id, end_reason" : "id";
  readChangedChats(file, summaries, ({ id }) => {
    const session = selectSession(id, "*");
    const parent = selectSession(session.parent_session_id, parentColumns);
    // A chat that goes on from another has a parent too, which ended for that reason.
    const isSubagent = parent.id !== undefined && !/^(?:compress|branch)/.test(text(parent.end_reason));
    const thread = isSubagent ? file.thread(`${parent.id}`, `${id}`) : file.thread(`${id}`);
    const rows = tables.select("select * from messages where session_id = ? order by id", id);
    thread.metadata.cwd = name(session.cwd);
    thread.metadata.title = name(session.title);
    const turns = splitBefore(rows, isOpener);
    for (const turn of turns) readTurn(turn, session, thread);
    if (turns.some(isStampedAtEnd)) file.memory.hasUntimedTurns = true;
  });
  if (file.memory.hasUntimedTurns) file.remarks.push(UNTIMED);
  return true;
});

function isOpener({ role, display_kind }: Fields): boolean {
  return role === "user" && display_kind !== "model_switch";
}

function isStampedAtEnd(rows: readonly [Fields, ...Fields[]]): boolean {
  const firstReply = rows.find(({ role }) => role === "assistant");
  return firstReply !== undefined && timeInSeconds(firstReply.timestamp) - timeInSeconds(rows[0].timestamp) < SAVING_MS;
}

function readTurn(rows: readonly [Fields, ...Fields[]], { model, git_branch }: Fields, thread: Thread): void {
  const sharedMs = isStampedAtEnd(rows) ? timeInSeconds(rows[0].timestamp) : undefined;
  const memory = {};
  for (const row of rows) {
    const said = text(row.content);
    const message = new Message(
      thread,
      memory,
      `hermes ${row.id} ${row.timestamp}`,
      sharedMs ?? timeInSeconds(row.timestamp),
    );
    if (isOpener(row) && said.startsWith("[ASYNC DELEGATION")) message.wake(said);
    else if (isOpener(row)) message.prompt(said, { branch: name(git_branch) });
    else if (row.role === "tool")
      message.result(row.tool_call_id, text(parseFields(said).output), parseFields(said).error);
    else if (row.role === "assistant") {
      const calls = records(row.tool_calls).map(({ id, function: call }) => ({
        id,
        tool: fields(call).name,
        input: parseFields(fields(call).arguments),
      }));
      message.reply(said, { model, calls });
    }
  }
}

export const hermes: Source = {
  name: "hermes",
  label: "Hermes",
  gives: ["causes", "questions", "subagents", "branch", "title"],
  verified: "files",
  places(environment) {
    const { HERMES_HOME } = environment.variables;
    const usual = [join(environment.home, ".hermes"), windowsLocalFolder(environment, "hermes")];
    return (HERMES_HOME ? [HERMES_HOME] : preferExisting(usual)).map((folder) => ({
      path: folder,
      keeps: (path) => /[\\/]state\.db$/.test(path),
      enters: (path) => /^[\\/]profiles(?:[\\/][^\\/]+)?$/.test(path.slice(folder.length)),
    }));
  },
  formats: [database],
};
