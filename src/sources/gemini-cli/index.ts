/** One JSON document, or from April 2026 a log of changes in which a message is written again whenever it grows. */

import { basename, dirname, join } from "node:path";
import { MAIN_THREAD, SHELL_COMMAND } from "../../core/events.js";
import {
  amount,
  contentText,
  type Fields,
  fields,
  flag,
  list,
  name,
  parseJson,
  records,
  text,
  time,
} from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import type { Memory, Thread } from "../reading/reading.js";
import type { Source } from "../source.js";
import { createCallEvent } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs } from "../tools/git-output.js";
import { hasBeenStarted } from "./home.js";

const QUESTION_TOOLS = new Set(["ask_user", "exit_plan_mode"]);
const INJECTED =
  /^(?:<(?:session_context|hook_context|state_snapshot|scratchpad)>|System: |Here is (?:a summary of changes in )?the user's editor context)/;
const SHELL_NOTICE = "I ran the following shell command";

export const transcript: Format = {
  name: "gemini-cli",
  version: 3,

  claims: (record) => typeof record.sessionId === "string" && "projectHash" in record,

  read(record, file) {
    const { memory, path } = file;
    if (transcript.claims(record, path)) {
      const parent =
        record.kind === "subagent" && basename(dirname(path)) !== "chats" ? basename(dirname(path)) : undefined;
      memory.chat = parent ?? name(record.sessionId);
      memory.thread = record.kind === "subagent" ? name(record.sessionId) : MAIN_THREAD;
      file.thread(text(memory.chat), text(memory.thread)).metadata.cwd ??= projectOf(path);
    }
    if (!memory.chat) return;
    const thread = file.thread(text(memory.chat), text(memory.thread));
    const change = record.$set ? fields(record.$set) : record;
    thread.metadata.title = name(change.summary) ?? thread.metadata.title;
    if (record.$patch || record.$rewindTo || change.messages) endRewrite(memory);
    if (!record.type) for (const message of withoutRestamped(records(change.messages))) readMessage(message, thread);
    else if (skipRestamped(record, thread, memory)) thread.hasUncountedReplies = true;
    else readMessage(record, thread);
  },
};

/** The folder above `chats` is named for the project: by a short name, or by the hash of its path. */
function projectOf(path: string): string | undefined {
  const [, folder] = /^(.*)[\\/]chats[\\/]/.exec(path) ?? [];
  if (folder === undefined) return undefined;
  const hashOf = (project: string): string => process.getBuiltinModule("node:crypto").hash("sha256", project);
  const known = Object.entries(
    fields(fields(parseJson(readTextOrEmpty(join(folder, "..", "..", "projects.json")))).projects),
  );
  return (
    name(readTextOrEmpty(join(folder, ".project_root")).trim()) ??
    known.find(([project, short]) => [short, hashOf(project)].includes(basename(folder)))?.[0]
  );
}

function readMessage(message: Fields, thread: Thread): void {
  const [id, atMs, said] = [
    `${thread.chat} ${text(message.id)}`,
    time(message.timestamp),
    contentText(message.content),
  ];
  const isMain = thread.name === MAIN_THREAD;
  if (message.type === "user") {
    thread.metadata.cwd ??= name(
      /^<session_context>[\s\S]{0,2000}?Workspace Directories:\W*?- (.+?)(?: {2}|\n)/.exec(said)?.[1],
    );
    if (said.startsWith(SHELL_NOTICE)) {
      thread.add(hashKey(id), atMs, SHELL_COMMAND);
      return;
    }
    if (!isFromPerson(message.content)) return;
    const typed = contentText(message.displayContent) || said;
    const features = extractPromptFeatures(typed);
    thread.notePrompt(typed);
    thread.add(
      hashKey(id),
      atMs,
      isMain ? { kind: "prompt", features, command: flag(said.startsWith("/")) } : { kind: "note" },
    );
  } else if (message.type === "gemini") {
    const model = name(message.model);
    thread.add(
      hashKey(id),
      atMs,
      said
        ? { kind: "reply", model, features: isMain ? extractReplyFeatures(said) : undefined }
        : { kind: "reply", model, more: "thought" },
    );
    thread.countTokens(fields(message.tokens).output, fields(message.tokens).thoughts);
    for (const guess of parseReplyGuess(said, model)) thread.add(hashKey(`${id} guess`), atMs, guess);
    readCalls(list(message.toolCalls).map(fields), id, atMs, model, thread);
  } else if (message.type === "info" && said.startsWith("Request cancelled"))
    thread.add(hashKey(id), atMs, { kind: "interrupt" });
  else if (message.type === "error" && said.startsWith("[API Error")) thread.add(hashKey(id), atMs, { kind: "error" });
}

/** The client's own text may share a message with what the person typed or attached. */
function isFromPerson(content: unknown): boolean {
  const parts = typeof content === "string" ? [{ text: content }] : records(content);
  if (parts.some((part) => part.functionResponse)) return false;
  return parts.some((part) => part.inlineData || part.fileData || !INJECTED.test(text(part.text)));
}

/** A call is stamped only when it is complete. It began when its message ended. */
function readCalls(
  calls: readonly Fields[],
  id: string,
  atMs: number,
  model: string | undefined,
  thread: Thread,
): void {
  for (const [index, call] of calls.entries()) {
    const [tool, ref, endMs] = [name(call.name) ?? "unknown", hashRef(call.id), time(call.timestamp) || atMs];
    const isQuestion = QUESTION_TOOLS.has(tool);
    thread.add(
      hashKey(`${id} call`, index),
      atMs,
      isQuestion ? { kind: "question", tool, model } : createCallEvent(tool, fields(call.args), model),
      ref,
    );
    if (!/^(?:success|error|cancelled)$/.test(text(call.status))) continue;
    const kind = call.status === "cancelled" ? "interrupt" : isQuestion ? "answer" : "result";
    thread.add(
      hashKey(`${id} result`, index),
      endMs,
      kind === "result" ? { kind, failed: flag(call.status === "error") } : { kind },
      ref,
    );
    const output = text(fields(fields(fields(list(call.result)[0]).functionResponse).response).output);
    for (const made of findCommitsAndPrs(output.replace(/^Output: /m, ""), detectGitIntent(fields(call.args))))
      thread.add(hashKey(`${id} ${JSON.stringify(made)}`), endMs, made);
  }
}

export const geminiCli: Source = {
  name: "gemini-cli",
  label: "Gemini CLI",
  gives: ["causes", "interrupts", "questions", "subagents", "title"],
  verified: "run",
  places({ home, variables }) {
    const root = variables.GEMINI_CLI_HOME || home;
    // Under the sandbox of macOS, it may write only to the second.
    return [root, join(root, ".cache")].map((folder) => ({
      path: join(folder, ".gemini", "tmp"),
      keeps: (path) => /[\\/]chats[\\/].*\.jsonl?$/.test(path),
    }));
  },
  hasBeenStarted,
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["gemini", "--resume", chat],
  formats: [transcript],
};

/** Gemini CLI writes its history again when it compresses or restores it, with new ids and the present time. */

/** No model answers this fast. */
const AT_ONCE_MS = 10;
/** The messages of one rewrite follow each other more closely than this, even on a slow disk. */
const LONGEST_COPY_GAP_MS = 1000;

/** What the client says in the model's name to close a dead or interrupted turn, just before the next prompt. */
const CLOSING_REPLY = "[The previous response was interrupted";

/** In a list that replaces the history, the copies show as replies that took no time. */
export function withoutRestamped(messages: readonly Fields[]): Fields[] {
  const burstsMs = messages.flatMap(({ type, timestamp }, index) => {
    const before = messages[index - 1];
    const isInstant =
      type === "gemini" && before?.type === "user" && Math.abs(time(timestamp) - time(before.timestamp)) < AT_ONCE_MS;
    return isInstant ? time(timestamp) : [];
  });
  const distinctMs = [...new Set(burstsMs)];
  return messages.filter(({ timestamp }) => !distinctMs.some((atMs) => Math.abs(time(timestamp) - atMs) < AT_ONCE_MS));
}

/**
 * Whether a message that was appended by itself is no part of the conversation. A rewrite begins with a summary, a
 * second context or a reply that no model wrote, and lasts until `endRewrite`.
 */
export function skipRestamped(message: Fields, thread: Thread, memory: Memory): boolean {
  const atMs = time(message.timestamp);
  const said = contentText(message.content);
  const isInRewrite = Math.abs(atMs - (amount(memory.restampedAtMs) ?? 0)) < LONGEST_COPY_GAP_MS && atMs > 0;
  if (message.type === "user") {
    if (!isInRewrite && !beginsRewrite(message, said, memory)) return false;
  } else if (message.type !== "gemini") return false;
  else if (!isMadeUp(message)) {
    endRewrite(memory);
    return false;
  } else if (!isInRewrite) {
    if (said.startsWith(CLOSING_REPLY)) return true;
    takeBackPrompt(thread, atMs);
  }
  memory.restampedAtMs = atMs;
  return true;
}

/** The prompt that made the client compress follows at once, so only the change that drops the old messages parts them. */
export function endRewrite(memory: Memory): void {
  memory.restampedAtMs = undefined;
}

function beginsRewrite({ id }: Fields, said: string, memory: Memory): boolean {
  if (!said.startsWith("<session_context>")) return /^(?:```\w*\s*)?<(?:state_snapshot|scratchpad)>/.test(said);
  memory.contextId ??= text(id);
  return memory.contextId !== text(id);
}

/** A model's reply names the model, and its content is a string. */
function isMadeUp({ model, content, toolCalls }: Fields): boolean {
  return model === undefined && toolCalls === undefined && Array.isArray(content);
}

/** A rewrite that begins with an ordinary message shows itself only by the reply to it. */
function takeBackPrompt({ events }: Thread, repliedAtMs: number): void {
  const last = events.at(-1);
  if (last?.data.kind === "prompt" && Math.abs(repliedAtMs - last.atMs) < LONGEST_COPY_GAP_MS) events.pop();
}
