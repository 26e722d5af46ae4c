/** What `claude -p` prints: `json`, `stream-json` or text, with or without its stderr and a wrapper's lines. */

import { extname } from "node:path";
import { type EventOf, LOG_THREAD, NAMELESS_LOG_PREFIX, UNKNOWN_TIME } from "../../core/events.js";
import { amount, contentText, type Fields, fields, flag, list, name, text, time } from "../../core/fields.js";
import { hashBucket, hashKey, hashRef } from "../../core/hash.js";
import { parseDuration } from "../../core/time/durations.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import { markUntimedLogs } from "../reading/format.js";
import type { Memory, Reading, Thread } from "../reading/reading.js";
import { errorOf } from "./errors.js";
import { isFailure, isRejection } from "./local-output.js";
import { LOST_NOTICE, readAssistant, readUser, statusOf } from "./messages.js";

/** Both wordings. A wrapper may put a stamp before it, but a quotation mark shows a text that only cites it. */
const KILL_MESSAGE =
  /^[^"'`]{0,200}Background tasks still running (?:after ([\w. ]{1,20}); terminating|([\w. ]{1,20}) after the last turn(.{0,2000}); stopping them)/;

export const log: Format = {
  name: "claude-log",
  version: 3,

  claims: (record) =>
    typeof record.session_id === "string" && /^(?:system|assistant|user|result)$/.test(text(record.type)),

  read(record, file) {
    const chat = name(record.session_id);
    if (!chat) return;
    const { memory } = file;
    if (memory.chat !== chat) forgetRun(memory, chat);
    const thread = file.thread(chat, LOG_THREAD);
    const uuid = name(record.uuid) ?? `${chat} ${hashKey(JSON.stringify(record))} ${file.line}`;
    if (record.type === "system") readSystem(record, uuid, thread, memory);
    else if (record.type === "result") readResult(record, uuid, thread, memory);
    else if (record.type === "assistant" || record.type === "user") readMessage({ ...record, uuid }, thread, file);
  },

  readLine(line, file) {
    const [found, older, newer, tasks = ""] = (line.includes("Background tasks") && KILL_MESSAGE.exec(line)) || [];
    if (!found) return false;
    const { memory } = file;
    placeMessage(file, undefined);
    const [, type, description] = /\b(subagent|monitor|shell)(?: "([^"]*)")?/.exec(tasks) ?? [];
    memory.message = hashKey(line.trimEnd(), file.digest + file.line);
    memory.messageTask = type;
    memory.messageLabel = description === undefined ? undefined : hashBucket(description);
    memory.messageAfterMs = parseDuration(older ?? newer ?? "") ?? undefined;
    // With `json` output the message comes before its run's only record, unless two files were joined.
    if (memory.streams || memory.owesMessage) placeMessage(file, text(memory.chat));
    return true;
  },

  finish(file) {
    if (file.memory.message !== undefined) {
      const chats = file.memory.chat === undefined ? chatsBeside(file.path) : [text(file.memory.chat)];
      // Standard output that holds several runs tells of each one's fate by itself.
      if (chats.length > 1) file.memory.message = undefined;
      placeMessage(file, chats[0]);
    }
    markUntimedLogs(file);
  },
};

function forgetRun(memory: Memory, chat: string): void {
  for (const key of Object.keys(memory)) if (!/^(?:message|cwd )/.test(key)) delete memory[key];
  memory.chat = chat;
}

function readSystem(record: Fields, uuid: string, thread: Thread, memory: Memory): void {
  const [key, atMs, ref] = [hashKey(uuid), time(record.written_at ?? record.timestamp), hashRef(record.task_id)];
  memory.streams = true;
  if (record.subtype === "init") {
    thread.metadata.cwd ??= name(record.cwd);
    thread.enterFolder(name(record.cwd));
    // The prompt is not echoed, but each turn begins with this record, and a resumed run with two.
    if (memory.opened) return;
    const woken = amount(memory.notified);
    const opening = { headless: true, mode: name(record.permissionMode) } as const;
    thread.add(key, atMs, { kind: woken ? "wake" : "prompt", ...opening }, woken);
    Object.assign(memory, { opened: true, untimed: flag(atMs === UNKNOWN_TIME), notified: undefined });
  } else if (record.subtype === "task_started" && record.task_type === "local_agent") {
    memory[`agent ${text(record.tool_use_id)}`] = name(record.task_id);
  } else if (record.subtype === "task_updated") {
    const patch = fields(record.patch);
    const status = statusOf(patch.status);
    if (status) thread.add(key, time(patch.end_time) || atMs, { kind: "task-ended", status }, ref);
  } else if (record.subtype === "task_notification" && !record.owned_by_subagent) {
    const summary = text(record.summary);
    const isLost = record.reason === "unfinished_at_resume" || LOST_NOTICE.test(summary);
    const status = isLost ? "lost" : statusOf(record.status);
    const task = record.task_type === "local_agent" || /background agent/i.test(summary) ? "subagent" : undefined;
    if (status) thread.add(key, atMs, { kind: "task-ended", status, task: isLost ? task : undefined }, ref);
    memory.notified = isLost ? undefined : ref;
  }
}

function readMessage(record: Fields, main: Thread, file: Reading): void {
  const { memory } = file;
  const parent = name(record.parent_tool_use_id);
  const thread = parent ? file.thread(main.chat, name(record.agent_id ?? memory[`agent ${parent}`]) ?? parent) : main;
  const atMs = time(record.timestamp);
  if (!parent) {
    // With the start unknown, the time counts from here, and the turn is not one to cite.
    if ((memory.untimed || !memory.streams) && atMs)
      main.add(hashKey(`${text(record.uuid)} wake`), atMs, { kind: "wake", headless: true });
    Object.assign(memory, { streams: true, opened: undefined, untimed: undefined });
    if (record.type === "assistant") memory.notified = undefined;
    readCommandOutcome(record, main);
  }
  if (record.type === "user") {
    // The stream repeats a forked skill's instruction without the marks that it has in the transcript.
    const skillMarks = parent?.startsWith("forked-command-") ? { isMeta: true, entrypoint: "sdk-cli" } : {};
    readUser({ ...record, ...skillMarks, toolUseResult: record.tool_use_result }, thread, memory);
  } else {
    const isApiErrorMessage = record.error && fields(record.message).model === "<synthetic>";
    readAssistant({ ...record, isApiErrorMessage }, thread, memory);
  }
}

/** Newer clients print a local command's output as a reply of their own making, and older ones as a user's message. */
function readCommandOutcome(record: Fields, thread: Thread): void {
  const output =
    record.type === "user" ? contentText(fields(record.message).content) : text(record.local_command_source);
  if (output.startsWith("<local-command-std"))
    thread.add(hashKey(`${text(record.uuid)} local`), UNKNOWN_TIME, { kind: "local", failed: flag(isFailure(output)) });
}

function readResult(record: Fields, uuid: string, thread: Thread, memory: Memory): void {
  // A resumed run first reports, as an empty success, that it has noticed the last one's lost tasks.
  if (record.num_turns === 0 && fields(record.origin).kind === "task-notification") return;
  const killed = amount(fields(fields(record.subagent_stats).killed).system) || undefined;
  if (text(record.terminal_reason).startsWith("aborted"))
    thread.add(hashKey(uuid, 1), UNKNOWN_TIME, { kind: "interrupt" });
  const error =
    record.is_error === true || record.subtype !== "success" ? errorOf(record, text(record.result), 0) : undefined;
  const denials = list(record.permission_denials).length;
  const turns = amount(record.num_turns) ?? 0;
  thread.add(hashKey(uuid), UNKNOWN_TIME, {
    kind: "report",
    why: error?.limit ? "limit" : error?.why,
    resetsAtMs: error?.resetsAtMs,
    // The last turn is the reply. A forked skill counts none of its turns.
    allDenied: flag(denials > 0 && turns > 0 && denials >= turns - 1),
    holds: error ? undefined : classifySuccess(record),
    says: record.subtype !== "success" ? "error" : record.is_error === true ? "error-as-success" : "success",
    costUsd: amount(record.total_cost_usd ?? record.cost_usd),
    killed,
    alone: flag(!memory.streams),
  });
  memory.opened = undefined;
  memory.owesMessage = flag(killed && memory.message === undefined);
  addMessage(thread, memory);
}

type ResultContent = EventOf<"report">["holds"];

/** Undefined where the result does not show whether the run came to an answer. */
function classifySuccess(result: Fields): ResultContent {
  if ((result.structured_output ?? null) !== null) return "answer";
  if (result.num_turns === 0) return classifyLocalSuccess(result);
  // The run answered its prompt before, and need not say anything to the news of a background task.
  if (fields(result.origin).kind === "task-notification") return undefined;
  const hasText = text(result.result).trim() !== "";
  if (result.stop_reason === "tool_use") return hasText ? "no-answer" : "cut";
  if (hasText) return "answer";
  return typeof result.result === "string" ? "no-answer" : undefined;
}

/** A result with no turns is that of a local command, a forked skill, or a prompt that never reached the model. */
function classifyLocalSuccess(result: Fields): ResultContent {
  const output = text(result.result).trim();
  if (fields(result.prompt_ending).kind === "blocked_by_hook" || isRejection(output)) return "rejected";
  // The totals carry over a resume, so the usage since the last result is the better sign where it is given.
  const usage = result.model_usage_since_last_result;
  const hasUsedModel =
    Object.keys(fields(usage ?? result.modelUsage)).length > 0 ||
    (usage === undefined && (amount(result.total_cost_usd ?? result.cost_usd) ?? 0) > 0);
  if (hasUsedModel) return "answer";
  // A user's own skill can do nothing without the model, unlike a command that is built in.
  if (result.local_command === "custom") return "rejected";
  return output !== "" || name(result.local_command) ? "answer" : "no-request";
}

/** Gives the waiting kill message to a chat. A text log names none, and so is a chat of its own. */
function placeMessage(file: Reading, chat: string | undefined): void {
  const { message } = file.memory;
  if (message === undefined) return;
  file.memory.owesMessage = undefined;
  addMessage(file.thread(chat ?? NAMELESS_LOG_PREFIX + message.toString(16), LOG_THREAD), file.memory);
}

function addMessage(thread: Thread, memory: Memory): void {
  const key = amount(memory.message);
  if (key === undefined) return;
  memory.message = undefined;
  thread.add(key, UNKNOWN_TIME, {
    kind: "kill-message",
    task: (["subagent", "monitor", "shell"] as const).find((type) => type === memory.messageTask),
    label: amount(memory.messageLabel),
    afterMs: amount(memory.messageAfterMs),
  });
}

/** For `run.err`, the chats that `run.out`, `run.json` or the like names. */
function chatsBeside(path: string): string[] {
  const stem = path.slice(0, path.length - extname(path).length);
  const outputs = [".stdout", ".out", ".json", ".jsonl", ".ndjson", ".log"].map((extension) => stem + extension);
  const candidates = new Set([...outputs, stem, path.replace(/err(?=(?:\.\w+)?$)/, "out")]);
  candidates.delete(path);
  const ids = [...candidates].flatMap((other) => [
    ...readTextOrEmpty(other).matchAll(/"session_id": ?"([\w-]{1,100})"/g),
  ]);
  return [...new Set(ids.map(([, id = ""]) => id))];
}
