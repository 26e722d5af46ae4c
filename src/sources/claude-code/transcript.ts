import { basename } from "node:path";
import { type EventData, MAIN_THREAD } from "../../core/events.js";
import { amount, type Fields, fields, flag, list, name, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import type { Format } from "../reading/format.js";
import type { Memory, Reading, Thread } from "../reading/reading.js";
import { readLink, readProgress } from "./calls.js";
import { readLocalOutput, readRejectedPrompt } from "./local-output.js";
import { readAssistant, readNotification, readQueuedCommand, readUser } from "./messages.js";
import { ATTACHMENTS, projection } from "./projection.js";
import { SLASH_COMMAND } from "./speaker.js";

/** Records with which a transcript can begin, and that name no session. */
const PREAMBLE = new Set(["summary", "file-history-snapshot"]);

/** A slower start than this was a permission prompt, not the client's own checks. */
const SHORTEST_BLOCK_MS = 500;

export const transcript: Format = {
  name: "claude-code",
  version: 3,

  // Qwen Code has the same envelope, around parts and not content.
  claims: (record) =>
    typeof record.type === "string" && (typeof record.sessionId === "string" || PREAMBLE.has(record.type)),

  projection,

  read(record, file) {
    const { memory } = file;
    if (record.type === "progress") return readProgress(record, memory);
    if (record.attachment && !ATTACHMENTS.includes(text(fields(record.attachment).type))) return;
    const chat = chatOf(record, file);
    // 1.0 writes a summary above the first record that names the session.
    if (record.type === "summary" && !memory.named) memory.summary = name(record.summary);
    if (!chat) return;
    memory.chat = chat;
    const thread = file.thread(chat, threadName(record, file));
    if (record.type === "worktree-state" && !memory.placed)
      memory.root = name(fields(record.worktreeSession).originalCwd);
    if (thread.metadata.cwd === undefined && record.cwd) {
      Object.assign(thread.metadata, { cwd: name(record.cwd), root: name(memory.root) });
      memory.placed = true;
    }
    thread.enterFolder(name(record.cwd));
    if (record.forkedFrom || (record.requestSessionId ?? record.sessionId ?? chat) !== chat)
      thread.metadata.fork = true;
    readRecord(record, thread, file);
    readTitle(record, thread, file);
  },
};

/**
 * Old clients resume into a new file, where the copied prompts keep the old id and all else takes the new one. So a
 * file that is named for a chat is that chat's, and in any other a record belongs with the one that it follows.
 */
function chatOf(record: Fields, { memory, path }: Reading): string | undefined {
  memory.fileChat ??= /(?:^|[\\/])([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\.jsonl$/.exec(path)?.[1] ?? false;
  const said = name(record.sessionId);
  if (memory.fileChat) return said || memory.chat ? text(memory.fileChat) : undefined;
  const follows = typeof record.parentUuid === "string" && record.parentUuid === memory.uuid;
  memory.uuid = name(record.uuid) ?? memory.uuid;
  if (follows && said !== memory.chat) memory.alias = said;
  return said === undefined || said === memory.alias ? name(memory.chat) : said;
}

function threadName(record: Fields, file: Reading): string {
  if (record.isSidechain === true) {
    const agent = name(record.agentId) ?? "sidechain";
    // Bookkeeping in a subagent's own file does not say whose it is.
    if (basename(file.path).startsWith("agent-")) file.memory.agent = agent;
    return agent;
  }
  return record.isSidechain === undefined ? text(file.memory.agent) : MAIN_THREAD;
}

function readRecord(record: Fields, thread: Thread, { memory }: Reading): void {
  if (record.message && thread.name === MAIN_THREAD) memory.requestedAtMs = undefined;
  switch (record.type) {
    case "user":
      readUser(record, thread, memory);
      return;
    case "assistant":
      readAssistant(record, thread, memory);
      return;
    case "attachment":
      readAttachment(record, thread, memory);
      return;
    case "api-request":
      readOverhead(record, thread, memory);
      return;
    case "pr-link":
      readLink(record, thread, memory);
      return;
    case "queue-operation":
      // A notification is enqueued when its task ends. Its delivery can be hours later.
      if (record.operation !== "enqueue") return;
      readNotification(text(record.content), time(record.timestamp), thread);
      memory.mayBeSkill = flag(SLASH_COMMAND.test(text(record.content)));
      return;
    case "system":
      readSystem(record, thread);
      readOverhead(record, thread, memory);
      return;
    case "call-started": {
      const atMs = time(record.timestamp);
      const forMs = atMs - Math.max(amount(memory.stepAtMs) ?? atMs, amount(memory.approvedAtMs) ?? 0);
      memory.approvedAtMs = atMs;
      if (forMs < SHORTEST_BLOCK_MS) return;
      const ref = hashRef(record.toolUseId);
      memory[`blocked ${ref}`] = forMs;
      thread.add(hashKey(`${ref} approved ${atMs}`), atMs, { kind: "approval" }, ref);
      return;
    }
    case "cost-state": {
      const startedAtMs = time(record.startTime);
      const lastedMs = amount(record.totalDuration) ?? 0;
      // After a resume the sum falls short of the exit, which was no earlier than the last event.
      const atMs = Math.max(time(startedAtMs + lastedMs), amount(memory.stepAtMs) ?? 0);
      const costUsd = amount(record.totalCostUSD);
      const overBudget = flag((costUsd ?? 0) >= (amount(memory.budgetUsd) ?? Infinity));
      memory.budgetUsd = undefined;
      // This counts the tokens of a forked skill, whose replies are all in its subagent's file.
      if (memory.mayBeSkill) thread.hasUncountedReplies = true;
      thread.add(hashKey(`${thread.chat} exit ${startedAtMs} ${lastedMs}`), atMs, {
        kind: "exit",
        costUsd,
        overBudget,
      });
      return;
    }
  }
}

function readAttachment(record: Fields, thread: Thread, memory: Memory): void {
  const [{ type, total }, atMs] = [fields(record.attachment), time(record.timestamp)];
  if (type === "queued_command") readQueuedCommand(record, thread);
  else if (type === "budget_usd") memory.budgetUsd = amount(total);
  else if (type === "max_turns_reached")
    thread.add(hashKey(`${text(record.uuid)} ${atMs}`), atMs, { kind: "error", why: "budget" });
  else readOverhead(record, thread, memory);
}

function readSystem(record: Fields, thread: Thread): void {
  const atMs = time(record.timestamp);
  const key = hashKey(`${text(record.uuid)} ${atMs}`);
  if (record.subtype === "api_error")
    thread.add(key, atMs, { kind: "note", retryInMs: wholeMs(record.retryInMs) ?? 0 });
  if (record.subtype === "scheduled_task_fire") thread.add(key, atMs, { kind: "wake" });
  if (record.subtype === "local_command" && text(record.content).startsWith("<local-command-std")) {
    readLocalOutput(text(record.content), key, atMs, thread);
  }
  readRejectedPrompt(record, key, atMs, thread);
}

/** The user's own name for a chat outranks the agent's, which outranks an old summary. */
function readTitle(record: Fields, thread: Thread, { memory }: Reading): void {
  if (record.type === "custom-title") memory.named = true;
  const generated = memory.named ? undefined : (record.aiTitle ?? memory.summary);
  const title = name(record.customTitle ?? generated);
  if (title === undefined) return;
  thread.metadata.title = title;
  memory.summary = undefined;
}

/** The records that show where a turn's time went, beside the model and the tools. */

export function readOverhead(record: Fields, thread: Thread, memory: Memory): void {
  if (thread.name !== MAIN_THREAD) return;
  const atMs = time(record.timestamp);
  const data = overheadOf(record, atMs, memory);
  if (data && atMs > 0)
    thread.add(hashKey(`${text(record.uuid)} spent ${atMs}`), atMs, data, hashRef(fields(record.attachment).toolUseID));
}

function overheadOf(record: Fields, atMs: number, memory: Memory): EventData | undefined {
  switch (record.subtype ?? record.type) {
    case "attachment": {
      const { hookEvent, durationMs } = fields(record.attachment);
      const forMs = wholeMs(durationMs);
      // The summary has the Stop hooks again.
      return forMs && hookEvent !== "Stop" ? { kind: "spent", on: "hooks", hook: name(hookEvent), forMs } : undefined;
    }
    case "stop_hook_summary": {
      // Old clients give no lengths, and none gives that of a hook that blocked.
      const lengthsMs = list(record.hookInfos).map((info) => wholeMs(fields(info).durationMs) ?? Infinity);
      const forMs = Math.max(...lengthsMs);
      return forMs > 0
        ? { kind: "spent", on: "hooks", hook: "Stop", forMs: forMs < Infinity ? forMs : undefined }
        : undefined;
    }
    case "compact_boundary":
      memory.requestedAtMs = undefined;
      return { kind: "spent", on: "compaction", forMs: wholeMs(fields(record.compactMetadata).durationMs) };
    case "api-request": {
      // An interactive client shows a retry only as one request straight after another.
      const forMs = atMs - (amount(memory.requestedAtMs) ?? atMs);
      memory.requestedAtMs = atMs;
      return forMs > 0 ? { kind: "spent", on: "retries", forMs } : undefined;
    }
    default:
      return undefined;
  }
}

export function wholeMs(value: unknown): number | undefined {
  return amount(typeof value === "number" ? Math.round(value) : undefined);
}
