/**
 * Reads Claude Code's `assistant` and `user` records, in a transcript or a log. Their calls and results are in
 * `calls.ts`.
 */

import { type EventData, MAIN_THREAD, SHELL_COMMAND } from "../../core/events.js";
import {
  amount,
  contentText,
  type Fields,
  fields,
  findTagText,
  flag,
  isFields,
  list,
  name,
  text,
  time,
} from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import type { Thread } from "../reading/reading.js";
import { parseTaskStatus, readCall, readResults } from "./calls.js";
import { createErrorEvent } from "./errors.js";
import { readLocalOutput } from "./local-output.js";
import { identifySpeaker, isObserverMessage, SESSION_ENDED, SLASH_COMMAND } from "./speaker.js";
import { type MessageState, readOpening } from "./state.js";

export function readAssistant(record: Fields, thread: Thread, state: MessageState): void {
  const id = identifyRecord(record);
  const atMs = time(record.timestamp);
  const message = fields(record.message);
  const content = contentText(message.content);
  if (record.isApiErrorMessage) {
    thread.add(hashKey(id), atMs, createErrorEvent(record, content, atMs));
    return;
  }
  // The client wrote this reply itself.
  if (message.model === "<synthetic>") {
    thread.hasUncountedReplies = true;
    // With these words a resumed client closes a turn that the last process never answered.
    if (content === "No response requested.") {
      thread.add(hashKey(id), atMs, { kind: "restart", ...readOpening(record, state) });
    }
    return;
  }

  const model = name(message.model);
  const replyId = name(message.id);
  const isSameReply = replyId !== undefined && replyId === state.replyId;
  const continues = flag(isSameReply && state.hasResultSinceReply);
  const isMain = thread.name === MAIN_THREAD;
  if (isMain) {
    for (const guess of parseReplyGuess(content, model)) thread.add(hashKey(`${id} guess`), atMs, guess);
  }

  const calls = listBlocks(message.content, "tool_use");
  for (const [index, block] of calls.entries()) {
    const ref = hashRef(block.id);
    const call = readCall(block, ref, model, thread, state);
    thread.add(hashKey(id, index), atMs, continues ? { ...call, continues } : call, ref);
  }
  if (calls.length === 0) {
    const more = findWhyReplyGoesOn(message, content);
    const features = isMain && !more ? extractReplyFeatures(content) : undefined;
    thread.add(hashKey(id), atMs, { kind: "reply", model, features, more, continues });
  }

  // Each record of a reply repeats the reply's token count, but the count is accurate only in a record with a
  // `stop_reason`.
  const countedTokens = isSameReply ? state.replyTokens : 0;
  const statedTokens = message.stop_reason ? amount(fields(message.usage).output_tokens) : undefined;
  state.replyTokens = Math.max(countedTokens, statedTokens ?? 0);
  thread.countTokens(state.replyTokens - countedTokens);
  state.lastStepAtMs = atMs;
  state.replyId = replyId;
  state.hasResultSinceReply = false;
}

/** Why more is to come after a record with no call. Undefined if the record is the turn's final reply. */
function findWhyReplyGoesOn(message: Fields, content: string): "thought" | "call" | undefined {
  if (content === "") return "thought";
  return message.stop_reason === "tool_use" ? "call" : undefined;
}

/** A `user` record holds the results of calls, a prompt, or text that the client has injected. */
export function readUser(record: Fields, thread: Thread, state: MessageState): void {
  const id = identifyRecord(record);
  const atMs = time(record.timestamp);
  const { content } = fields(record.message);
  const results = listBlocks(content, "tool_result");
  if (results.length > 0) {
    readResults({ record, id, atMs }, results, thread, state);
  } else if (thread.name === MAIN_THREAD) {
    readMainMessage(record, hashKey(id), atMs, thread, state);
  } else {
    const ref = record.isMeta ? hashRef(thread.name) : 0;
    thread.add(hashKey(id), atMs, describeSubagentMessage(record, contentText(content)), ref);
  }
}

/** Reads a `user` record of the main thread that holds no result. */
function readMainMessage(record: Fields, key: number, atMs: number, thread: Thread, state: MessageState): void {
  const { content } = fields(record.message);
  const message = contentText(content);
  readNotifications(message, atMs, thread);

  state.isObserver ||= isObserverMessage(record, message);
  const hasImage = list(content).some((block) => fields(block).type !== "text");
  let speaker = identifySpeaker(record, message, hasImage);
  if (state.isObserver && speaker.is === "person") speaker = { is: "machine" };
  // A forked skill is the only command that is saved without command tags. Only the caveat before it distinguishes it
  // from an ordinary prompt.
  const isBareCommand = state.followsCaveat && SLASH_COMMAND.test(message);
  state.followsCaveat = speaker.is === "caveat";

  switch (speaker.is) {
    case "person":
      thread.notePrompt(speaker.typed);
      state.mayBeSkill = isBareCommand;
      state.lastStepAtMs = atMs;
      thread.add(key, atMs, {
        kind: "prompt",
        ...readOpening(record, state),
        features: extractPromptFeatures(speaker.typed),
        command: flag(speaker.isCommand || isBareCommand),
        approvesPlan: flag(record.planContent || message.startsWith("Implement the following plan")),
      });
      return;
    case "machine": {
      thread.notePrompt(message);
      const unattended = flag(state.isObserver || message.startsWith("<scheduled-task"));
      const taskRef = hashRef(findTagText(message, "task-id"));
      thread.add(key, atMs, { kind: "wake", ...readOpening(record, state), unattended }, taskRef);
      return;
    }
    case "injection":
      thread.add(key, atMs, { kind: "note" });
      return;
    case "stop-feedback":
      thread.add(key, atMs, { kind: "note", sendsBack: true });
      return;
    case "interrupt":
      thread.add(key, atMs, { kind: "interrupt" });
      return;
    case "local-output":
      readLocalOutput(message, key, atMs, thread);
      return;
    case "restart":
      thread.add(key, atMs, { kind: "restart", ...readOpening(record, state) });
      return;
    case "shell-output":
      state.lastStepAtMs = atMs;
      thread.add(key, atMs, { ...SHELL_COMMAND, ...readOpening(record, state) });
      return;
    case "caveat":
    case "bookkeeping":
      return;
  }
}

/**
 * The event for a `user` record in a subagent's thread. A subagent that the model starts begins with a plain message,
 * and one that a skill starts begins with an injected (`isMeta`) message.
 */
function describeSubagentMessage(record: Fields, message: string): EventData {
  if (SESSION_ENDED.test(message)) return { kind: "restart" };
  const isSkillInstruction = record.isMeta && !record.parentUuid;
  if (!isSkillInstruction) return { kind: "note" };
  return { kind: "note", skill: true, headless: flag(record.entrypoint === "sdk-cli") };
}

/** Reads a prompt or a notification that was folded into the running turn. */
export function readQueuedCommand(record: Fields, thread: Thread): void {
  const attachment = fields(record.attachment);
  const atMs = time(record.timestamp);
  const message = contentText(attachment.prompt);
  readNotifications(message, atMs, thread);
  thread.notePrompt(message);
  const isTyped = identifySpeaker(attachment, message, false).is === "person";
  thread.add(hashKey(identifyRecord(record)), atMs, { kind: "note", typed: flag(isTyped) });
}

/** Matches the notification with which a resumed chat learns that a task died with the previous process. */
export const LOST_NOTICE = /No completion record was found|before the previous session ended/;
/**
 * The client's own text in a notification is within this many characters of its start. The rest is the task's output.
 */
const NOTICE_HEAD_CHARS = 2000;

/** Adds the end of each background task that a message notifies the agent of. */
export function readNotifications(message: string, atMs: number, thread: Thread): void {
  if (!message.startsWith("<task-notification>")) return;
  for (const notice of message.split("<task-notification>").slice(1)) {
    const taskId = findTagText(notice, "task-id");
    const isLost = LOST_NOTICE.test(notice.slice(0, NOTICE_HEAD_CHARS));
    const status = isLost ? "lost" : parseTaskStatus(findTagText(notice, "status"));
    // A notification with no status is a monitor's event, not the end of a task.
    if (!taskId || !status) continue;
    thread.add(hashKey(`${taskId} ended ${atMs}`), atMs, { kind: "task-ended", status }, hashRef(taskId));
  }
}

const UUID_LENGTH = 36;

/**
 * An id that is the same in every copy of a record: a fork keeps the uuid, or names it in `forkedFrom`. An id that is
 * not a full uuid may not be unique, so the record's type and time are added to it.
 */
function identifyRecord(record: Fields): string {
  const uuid = text(fields(record.forkedFrom).messageUuid) || text(record.uuid);
  return uuid.length === UUID_LENGTH ? uuid : `${uuid} ${text(record.type)} ${text(record.timestamp)}`;
}

/** The blocks of one type in a message's content. */
function listBlocks(content: unknown, type: string): Fields[] {
  const blocks: Fields[] = [];
  for (const block of list(content)) {
    if (isFields(block) && block.type === type) blocks.push(block);
  }
  return blocks;
}
