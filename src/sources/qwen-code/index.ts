/** Qwen Code's lines have Claude Code's envelope around Gemini's parts. */

import { isAbsolute, join } from "node:path";
import { MAIN_THREAD } from "../../core/events.js";
import { contentText, type Fields, fields, flag, name, parseFields, records, text, time } from "../../core/fields.js";
import { expandHome } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import { Message } from "../reading/message.js";
import type { Memory } from "../reading/reading.js";
import type { Source } from "../source.js";
import { qwenHome } from "./home.js";

const WAKES = /^(?:notification|cron|goal_runtime|agent_message)$/;

export const transcript: Format = {
  name: "qwen-code",
  version: 3,
  claims: ({ sessionId, uuid, message, systemPayload }) =>
    typeof sessionId === "string" && typeof uuid === "string" && Boolean(fields(message).parts ?? systemPayload),
  read(record, file) {
    const chat = name(record.sessionId);
    if (!chat) return;
    const thread = file.thread(chat, record.isSidechain ? (name(record.agentId) ?? "subagent") : MAIN_THREAD);
    const message = new Message(thread, file.memory, `qwen ${text(record.uuid)}`, time(record.timestamp));
    const [parts, payload] = [records(fields(record.message).parts), fields(record.systemPayload)];
    thread.metadata.cwd ??= name(record.cwd);
    thread.enterFolder(name(record.cwd));
    thread.metadata.fork ??= flag(record.forkedFrom);
    if (record.subtype === "custom_title") thread.metadata.title = name(payload.customTitle);
    else if (record.subtype === "ui_telemetry") readTelemetry(fields(payload.uiEvent), message, file.memory);
    else if (record.type === "user") readUser(record, contentText(parts), message, file.memory);
    else if (record.type === "assistant") readReply(record, parts, message, file.memory);
    else if (record.type === "tool_result") readResults(fields(record.toolCallResult), parts, message);
  },
};

function readUser(record: Fields, typed: string, message: Message, memory: Memory): void {
  const { subtype, provenance = "real_user" } = record;
  if (WAKES.test(text(subtype))) message.wake(typed);
  else if (subtype || provenance !== "real_user") {
    if (subtype === "mid_turn_user_message") message.steer(typed);
    else message.add({ kind: "note" });
    return;
  } else message.prompt(typed, { branch: name(record.gitBranch), version: name(record.version) });
  memory.isWorking = true;
}

function readReply({ model, usageMetadata }: Fields, parts: readonly Fields[], message: Message, memory: Memory): void {
  const calls = records(parts.map(({ functionCall }) => functionCall)).map((call) => ({
    id: call.id,
    tool: call.name,
    input: fields(call.args),
  }));
  const said = contentText(parts.filter(({ thought }) => !thought));
  message.reply(said, { model, calls, tokens: fields(usageMetadata).candidatesTokenCount });
  memory.isWorking = calls.length > 0;
}

function readResults({ status, callId }: Fields, parts: readonly Fields[], message: Message): void {
  for (const { id = callId, response } of records(parts.map(({ functionResponse }) => functionResponse))) {
    const { output, error } = fields(response);
    message.result(id, text(output), error);
  }
  if (status === "cancelled") message.add({ kind: "interrupt" });
}

/** Requests go on after a turn, for memories and suggestions. Their failures are not the turn's. */
function readTelemetry(event: Fields, message: Message, memory: Memory): void {
  if (event["event.name"] === "qwen-code.api_error" && !event.subagent_name && memory.isWorking)
    message.add({ kind: "error", limit: flag(Number(event.status_code) === 429) });
}

export const qwenCode: Source = {
  name: "qwen-code",
  label: "Qwen Code",
  gives: ["causes", "interrupts", "questions", "subagents", "branch", "title"],
  verified: "run",
  places(environment) {
    const home = qwenHome(environment);
    const { runtimeOutputDir } = fields(parseFields(readTextOrEmpty(join(home, "settings.json"))).advanced);
    const moved = environment.variables.QWEN_RUNTIME_DIR || text(runtimeOutputDir);
    const expanded = expandHome(moved, environment.home);
    return [...new Set([isAbsolute(expanded) ? expanded : home, home])].map((folder) => ({
      path: join(folder, "projects"),
      keeps: (path) => /[\\/](?:chats|subagents)[\\/].*\.jsonl$/.test(path),
    }));
  },
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["qwen", "--resume", chat],
  formats: [transcript],
};
