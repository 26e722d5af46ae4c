/** Only a prompt has a time, in whole seconds. How long its turn took stands in the `.json` beside the transcript. */

import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { splitBefore } from "../core/collections.js";
import { FALLBACK_THREAD } from "../core/events.js";
import {
  amount,
  type Fields,
  fields,
  list,
  name,
  parseFields,
  records,
  scalar,
  text,
  time,
  timeInSeconds,
} from "../core/fields.js";
import { listSettingsFolders, preferExisting, windowsLocalFolder, xdgDataFolder } from "../platform/app-folders.js";
import { readDocumentOrEmpty } from "../platform/files/optional-files.js";
import { readChangedChats } from "./reading/database.js";
import type { Format } from "./reading/format.js";
import { wholeFile } from "./reading/format.js";
import { Message } from "./reading/message.js";
import type { Reading } from "./reading/reading.js";
import type { SideFacts, Source } from "./source.js";

/** A turn's own clock starts this soon after its prompt's stamp. */
const ROUNDING_MS = 1500;

export const transcript: Format = {
  name: "kiro-cli",
  version: 3,
  claims: ({ kind, data }) =>
    /^(?:Prompt|AssistantMessage)$/.test(text(kind)) && typeof fields(data).message_id === "string",
  ...wholeFile(readChat),
};

export function sessionFacts(path: string): SideFacts | undefined {
  if (!/[\\/]cli[\\/][^\\/]+\.jsonl$/.test(path)) return undefined;
  return { fingerprint: statSync(sessionPath(path), { throwIfNoEntry: false })?.mtimeMs.toString() };
}

function sessionPath(path: string): string {
  return path.replace(/\.\w+$/, ".json");
}

function readChat(lines: readonly Fields[], file: Reading): void {
  const session = parseFields(readDocumentOrEmpty(sessionPath(file.path)));
  const { conversation_metadata, rts_model_state } = fields(session.session_state);
  const finished = records(fields(conversation_metadata).user_turn_metadatas);
  const byPrompt = new Map(finished.map((turn) => [list(turn.message_ids)[0], turn]));
  const model = fields(fields(rts_model_state).model_info).model_id;
  const thread = file.thread(name(session.session_id) ?? basename(file.path).replace(/\.\w+$/, ""));
  thread.metadata.cwd = name(session.cwd);
  thread.metadata.title = name(session.title);

  for (const [prompt, ...rest] of splitBefore(lines, ({ kind }) => kind === "Prompt")) {
    if (prompt.kind !== "Prompt") continue;
    const { message_id: id, meta } = fields(prompt.data);
    const [startMs, turn, last] = [timeInSeconds(fields(meta).timestamp), byPrompt.get(id), rest.at(-1)];
    const untimedCalls = rest.flatMap((line) => partsOf(line, "toolUse")).length;
    const start = new Message(thread, file.memory, `kiro ${text(id)}`, startMs);
    start.prompt(textOf(prompt), { untimedCalls });
    // With no account of the turn, its reply has only the prompt's time, and so its length is unknown.
    if (last?.kind === "AssistantMessage" && partsOf(last, "toolUse").length === 0) start.reply("", { model });
    else if (turn && last) start.piece("", model);
    else if (partsOf(last, "toolUse").length + partsOf(last, "toolResult").length > 0)
      thread.hasUncountedReplies = true;
    if (!turn) continue;
    const end = new Message(thread, file.memory, `kiro ${text(id)} end`, endOf(turn, startMs));
    if (turn.end_reason === "Error") end.add({ kind: "error" });
    else if (turn.end_reason === "Cancelled") end.add({ kind: "interrupt" });
    else end.reply(textOf(last), { model, tokens: turn.output_token_count });
  }
}

/** The start is rounded down, so the end is moved back by as much, and the length is exact. */
function endOf({ turn_duration, end_timestamp }: Fields, startMs: number): number {
  const { secs, nanos } = fields(turn_duration);
  const byLengthMs = startMs + Math.round((amount(secs) ?? 0) * 1000 + (amount(nanos) ?? 0) / 1e6);
  const endMs = time(end_timestamp);
  return turn_duration && startMs && endMs - byLengthMs < ROUNDING_MS ? byLengthMs : endMs;
}

function partsOf(line: Fields | undefined, kind: string): Fields[] {
  return records(fields(line?.data).content).filter((part) => part.kind === kind);
}

function textOf(line: Fields | undefined): string {
  return partsOf(line, "text")
    .map(({ data }) => text(data))
    .join("\n");
}

/** Runs with `--no-interactive` are rows of a database, which holds the person's sign-in in another table. */

export const conversations: Format = {
  name: "kiro-cli-conversations",
  version: 3,
  isReadWhole: true,
  claims: ({ conversation_id, history }) => typeof conversation_id === "string" && Array.isArray(history),
  read: readConversation,
  readDatabase(tables, file) {
    if (!tables.has("conversations_v2", "value")) return false;
    const summaries = tables.select("select rowid as id, octet_length(value) from conversations_v2");
    readChangedChats(file, summaries, ({ id }) => {
      const [row] = tables.select("select cast(value as text) as value from conversations_v2 where rowid = ?", id);
      readConversation(parseFields(row?.value), file);
    });
    return true;
  },
};

function readConversation({ conversation_id, history }: Fields, file: Reading): void {
  const chat = name(conversation_id);
  if (!chat) return;
  const thread = file.thread(chat, FALLBACK_THREAD);
  for (const exchange of records(history)) {
    const [user, assistant, request] = [
      fields(exchange.user),
      fields(exchange.assistant),
      fields(exchange.request_metadata),
    ];
    const at = (stamp: unknown): Message =>
      new Message(thread, file.memory, `kiro ${text(request.request_id)} ${scalar(stamp)}`, time(stamp));
    const { Prompt, ToolUseResults, CancelledToolUses } = fields(user.content);
    const [sent, typed] = [at(request.request_start_timestamp_ms), fields(Prompt ?? CancelledToolUses).prompt];
    const cwd = name(fields(fields(user.env_context).env_state).current_working_directory);
    thread.metadata.cwd ??= cwd;
    thread.enterFolder(cwd);
    if (typeof typed === "string") sent.prompt(typed);
    for (const { tool_use_id, content, status } of records(fields(ToolUseResults).tool_use_results))
      sent.result(tool_use_id, text(fields(records(content)[0]?.Json).stdout), status === "Error");

    const reply = fields(assistant.ToolUse ?? assistant.Response);
    const calls = records(reply.tool_uses).map(({ id, name, args }) => ({ id, tool: name, input: fields(args) }));
    at(request.stream_end_timestamp_ms).reply(text(reply.content), {
      model: request.model_id,
      calls,
      tokens: request.output_tokens,
    });
  }
}

export const kiroCli: Source = {
  name: "kiro-cli",
  label: "Kiro CLI",
  gives: ["interrupts", "title"],
  verified: "files",
  places: (environment) => [
    {
      path: join(environment.variables.KIRO_HOME || join(environment.home, ".kiro"), "sessions", "cli"),
      keeps: (path) => path.endsWith(".jsonl"),
    },
    ...preferExisting([
      xdgDataFolder(environment, "kiro-cli"),
      windowsLocalFolder(environment, "Kiro-Cli"),
      ...listSettingsFolders(environment, "kiro-cli"),
    ]).map((folder) => ({ path: join(folder, "data.sqlite3"), keeps: () => false })),
  ],
  isSideFile: (path) => /[\\/]sessions[\\/]cli[\\/][^\\/]+\.json$/.test(path),
  readSideFacts: sessionFacts,
  formats: [transcript, conversations],
};
