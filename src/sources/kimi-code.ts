/** Kimi Code's log of one agent. Its lines have no ids, and only its path names the chat. */

import { basename, dirname, join } from "node:path";
import { MAIN_THREAD } from "../core/events.js";
import {
  amount,
  contentText,
  type Fields,
  fields,
  flag,
  name,
  parseFields,
  scalar,
  text,
  time,
  timeInSeconds,
} from "../core/fields.js";
import { readTextOrEmpty } from "../platform/files/optional-files.js";
import type { Format } from "./reading/format.js";
import { Message } from "./reading/message.js";
import type { Memory, Reading, Thread } from "./reading/reading.js";
import type { SideFacts, Source } from "./source.js";

const PATH = /^(.*[\\/]([^\\/]+))[\\/]agents[\\/]([^\\/]+)[\\/]wire\.jsonl$/;
/** The result with which a resumed chat closes a call that its last process left open. */
const DEAD_CALL = "Tool execution was interrupted before its result was recorded";

export const wire: Format = {
  name: "kimi-code",
  version: 3,
  claims: (line) => line.type === "metadata" && "protocol_version" in line && "created_at" in line,
  read(line, file) {
    const { memory } = file;
    if (line.type === "metadata") memory.createdAtMs ??= time(line.created_at);
    const [, , folder, agent = "main"] = PATH.exec(file.path) ?? [];
    const chat = folder?.startsWith("ses") ? folder : `kimi-${memory.createdAtMs}`;
    const thread = file.thread(chat, agent === "main" ? MAIN_THREAD : agent);
    const [atMs, event] = [time(line.time), fields(line.event)];
    // A chat that was moved from the older Kimi CLI has all its lines stamped at that moment.
    const isMoved = atMs > 0 && atMs === memory.createdAtMs;
    if (isMoved && /^(?:context|turn)\./.test(text(line.type))) thread.hasUncountedReplies = true;
    if (!atMs || isMoved) return;
    const id = `kimi ${atMs} ${scalar(line.type)} ${text(event.type)} ${text(event.toolCallId ?? event.uuid)}`;
    const step = { message: new Message(thread, memory, id, atMs), thread, atMs, memory };
    if (line.type === "context.append_loop_event") readLoop(event, step);
    else if (text(line.type).startsWith("turn.")) readTurn(line, step);
    else if (line.type === "llm.request") memory.model = name(line.model);
    else if (line.type === "interaction.request" && line.kind === "approval") memory.readyAtMs = atMs;
    else if (line.type === "permission.record_approval_result") approve(text(line.toolCallId), step);
  },
};

type Step = { readonly message: Message; readonly thread: Thread; readonly atMs: number; readonly memory: Memory };

function readTurn(line: Fields, { message }: Step): void {
  const { kind, trigger } = fields(line.origin);
  const isTyped = kind === "user" || trigger === "user-slash";
  if (line.type === "turn.prompt" && isTyped) message.prompt(contentText(line.input));
  else if (line.type === "turn.steer" && isTyped) message.steer(contentText(line.input));
  else if (line.type === "turn.prompt" || line.type === "turn.steer") message.wake(contentText(line.input));
  else if (line.type === "turn.cancel" || line.reason === "cancelled") message.add({ kind: "interrupt" });
  else if (line.reason === "failed" || line.reason === "blocked") message.add({ kind: "error" });
}

/** What a step has said so far. A pass that begins in the middle of a step goes without. */
const said = new WeakMap<Thread, string>();

function readLoop(event: Fields, step: Step): void {
  const { message, thread, atMs, memory } = step;
  const { output, isError } = fields(event.result);
  if (event.type === "step.begin") {
    Object.assign(memory, { beganAtMs: atMs, readyAtMs: undefined, approvedAtMs: undefined });
    said.delete(thread);
    return;
  }
  memory.readyAtMs = atMs;
  if (event.type === "content.part") said.set(thread, (said.get(thread) ?? "") + text(fields(event.part).text));
  else if (event.type === "tool.call")
    message.call({ id: event.toolCallId, tool: event.name, input: fields(event.args) }, memory.model);
  else if (event.type === "tool.result" && contentText(output).startsWith(DEAD_CALL)) message.add({ kind: "restart" });
  else if (event.type === "tool.result") message.result(event.toolCallId, contentText(output), isError);
  else if (event.type === "step.end") endStep(event, step);
}

function endStep(event: Fields, { message, thread, memory }: Step): void {
  const [approvedAtMs, streamMs] = [amount(memory.approvedAtMs), amount(event.llmStreamDurationMs)];
  if (approvedAtMs && streamMs !== undefined) {
    const askedAtMs =
      (amount(memory.beganAtMs) ?? approvedAtMs) + (amount(event.llmFirstTokenLatencyMs) ?? 0) + streamMs;
    message.add({ kind: "blocked", forMs: Math.max(0, approvedAtMs - askedAtMs) }, memory.approved);
  }
  if (/^(?:end_turn|max_tokens|completed)$/.test(text(event.finishReason)))
    message.reply(said.get(thread) ?? "", { model: memory.model });
  else message.add({ kind: "usage" });
  thread.countTokens(fields(event.usage).output);
}

/** A call is written once it is allowed. The wait began at the step's last line or, with none, when its stream ended. */
function approve(call: string, { message, atMs, memory }: Step): void {
  const readyAtMs = amount(memory.readyAtMs);
  message.add({ kind: "approval" }, call);
  if (readyAtMs) message.add({ kind: "blocked", forMs: Math.max(0, atMs - readyAtMs) }, call);
  else Object.assign(memory, { approvedAtMs: atMs, approved: name(call) });
  memory.readyAtMs = atMs;
}

export function stateFacts(path: string): SideFacts | undefined {
  const folder = PATH.exec(path)?.[1];
  if (folder === undefined) return undefined;
  const { cwd, workDir, title, isCustomTitle, titleKind } = parseFields(readTextOrEmpty(join(folder, "state.json")));
  // Any other title is a copy of the first prompt, with its secrets masked.
  return { cwd: name(cwd ?? workDir), title: name(flag(isCustomTitle || titleKind === "generated") && title) };
}

/** The older Kimi CLI's log, which has each piece of a stream as it came. */

export const olderWire: Format = {
  name: "kimi-cli",
  version: 3,
  claims: ({ timestamp, message }) => typeof timestamp === "number" && fields(message).type === "TurnBegin",
  read({ timestamp, message, protocol_version }, file) {
    if (protocol_version) file.memory.marksEnds = protocol_version !== "1.1";
    if (!timeInSeconds(timestamp)) return;
    const folder = basename(dirname(file.path));
    file.memory.chat ??= /^[\da-f-]{36}$/.test(folder) ? folder : `kimi-${timeInSeconds(timestamp)}`;
    readOlderMessage(fields(message), MAIN_THREAD, timestamp, file);
  },
};

function readOlderMessage({ type, payload }: Fields, agent: string, timestamp: unknown, file: Reading): void {
  const [{ memory }, body, atMs] = [file, fields(payload), timeInSeconds(timestamp)];
  const thread = file.thread(text(memory.chat), agent);
  const message = new Message(thread, memory, `kimi ${scalar(timestamp)} ${text(body.id ?? body.tool_call_id)}`, atMs);
  if (type === "SubagentEvent" && agent === MAIN_THREAD)
    readOlderMessage(fields(body.event), name(body.agent_id ?? body.task_tool_call_id) ?? "subagent", timestamp, file);
  else if (type === "TurnBegin") {
    if (memory.marksEnds && agent === MAIN_THREAD) message.add({ kind: "begin" });
    message.prompt(contentText(body.user_input));
  } else if (type === "ContentPart") message.piece(text(body.text), undefined);
  // The rest of a call's arguments, which the model is still writing.
  else if (type === "ToolCallPart") message.add({ kind: "note" });
  else if (type === "TurnEnd") message.add({ kind: "end" });
  else if (type === "StepInterrupted") message.add({ kind: "interrupt" });
  else if (type === "ToolCall") {
    const call = fields(body.function);
    message.call({ id: body.id, tool: call.name, input: parseFields(call.arguments) }, undefined);
  } else if (type === "ToolResult") {
    const { output, is_error } = fields(body.return_value);
    message.result(body.tool_call_id, contentText(output), is_error);
  } else if (type === "ApprovalRequest") memory.askedAtMs ??= atMs;
  else if (type === "ApprovalResponse" && memory.askedAtMs) {
    message.add({ kind: "approval" });
    message.add({ kind: "blocked", forMs: Math.max(0, atMs - (amount(memory.askedAtMs) ?? atMs)) });
    memory.askedAtMs = undefined;
  }
}

export const kimiCode: Source = {
  name: "kimi-code",
  label: "Kimi Code",
  gives: ["causes", "interrupts", "questions", "subagents", "permissions", "title"],
  verified: "run",
  places: ({ home, variables }) =>
    [variables.KIMI_CODE_HOME || join(home, ".kimi-code"), variables.KIMI_SHARE_DIR || join(home, ".kimi")].map(
      (folder) => ({
        path: join(folder, "sessions"),
        // The older Kimi CLI also keeps a subagent's lines in its parent's file.
        keeps: (path) => /(?<![\\/]subagents[\\/][^\\/]+)[\\/]wire\.jsonl$/.test(path),
      }),
    ),
  isSideFile: (path) => /[\\/]session_[^\\/]+[\\/]state\.json$/.test(path),
  readSideFacts: stateFacts,
  formats: [wire, olderWire],
};
