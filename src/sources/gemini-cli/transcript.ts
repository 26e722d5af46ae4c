/** One JSON document, or from April 2026 a log of changes in which a message is written again whenever it grows. */

import { basename, dirname, join } from "node:path";
import { SHELL_COMMAND } from "../../core/events.js";
import {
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
import { parseReplyGuess } from "../../core/guesses.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/text-features.js";
import { MAIN_THREAD } from "../../core/threads.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import { findCommitsAndPrs, detectGitIntent } from "../git-output.js";
import type { Thread } from "../reading/reading.js";
import type { Format } from "../source.js";
import { createCallEvent } from "../tools.js";
import { endRewrite, skipRestamped, withoutRestamped } from "./restamped.js";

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
  const known = Object.entries(fields(fields(parseJson(readTextOrEmpty(join(folder, "..", "..", "projects.json")))).projects));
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
