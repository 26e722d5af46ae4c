/**
 * Turns an OpenCode session into events. OpenCode updates messages in place, so an event is made only from data that
 * can no longer change.
 */

import { type EventData, MAIN_THREAD, SHELL_COMMAND, UNKNOWN_TIME } from "../../core/events.js";
import { amount, type Fields, fields, flag, name, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import type { Reading, Thread } from "../reading/reading.js";
import { createCallEvent } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs } from "../tools/git-output.js";

/** A message as version 1 exports it. `info.type` is set only on one that version 2 wrote. */
export type SavedMessage = { readonly info: Fields; readonly parts: readonly Fields[] };

/** An event of one message. `id` distinguishes it from the message's other events, and is part of its key. */
type MessageEvent = { readonly id: string; readonly atMs: number; readonly data: EventData; readonly ref?: number };

/** The start of the message that records the person's own `!` command. */
const SHELL_NOTICE = /^(?:The following (?:tool|shell command) was executed by the user|User shell command failed)/;
/**
 * Matches the error of a call that the person rejected. A rejection with feedback does not match, since the model then
 * gets the feedback and keeps working.
 */
const REJECTION = /^The user (?:rejected|declined)(?!.* with the following feedback| fetching )/;
/** The error that version 2 writes when it starts again, to close a call that its last process left open. */
const DEAD_CALL_ERROR = /^Tool execution interrupted: /;

export function readSession(session: Fields, messages: readonly SavedMessage[], file: Reading): void {
  const id = name(session.id);
  if (!id) return;
  const thread = file.threadOfSession(id, name(session.parentID));
  const title = name(session.title);
  thread.metadata.cwd = name(session.directory);
  thread.metadata.root = name(session.root);
  thread.metadata.title = title;
  thread.metadata.fork = flag(session.fork || /\(fork #\d+\)$/.test(title ?? ""));
  // A reply that is still being written may have given no events yet, which must not be reported as drift.
  const latest = messages.at(-1)?.info ?? {};
  thread.hasUncountedReplies = latest.role === "assistant" && "time" in latest && !latest.finish;

  let lastReply: SavedMessage | undefined;
  for (const [position, message] of messages.entries()) {
    const { info, parts } = message;
    const previous = messages[position - 1];
    // Only a reply records its working folder, so a prompt takes the folder of the reply that follows it.
    const { cwd, root } = fields(info.path ?? messages[position + 1]?.info.path);
    thread.enterFolder(name(cwd), { root: root === "/" ? undefined : name(root) });

    // An earlier version of this reader stored a `!` command as a turn. Listing the command's times in `recordTimesMs`
    // makes the store drop those old events.
    if (isShellNotice(message)) file.recordTimesMs?.push(readCreatedMs(info));
    if (isShellCall(message, previous)) {
      file.recordTimesMs?.push(...listCallTimesMs(parts));
      thread.hasUncountedReplies = true;
      addEvents([{ id: "shell", atMs: readCompletedMs(info), data: SHELL_COMMAND }], info, session, thread);
      continue;
    }
    addEvents(listEvents(message, previous, lastReply), info, session, thread);
    if (info.role === "assistant") lastReply = message;
    else if (info.role === "user") thread.notePrompt(joinText(parts));
  }
}

/** Adds those of a message's events that have a time, in the order of their times. */
function addEvents(events: readonly MessageEvent[], info: Fields, session: Fields, thread: Thread): void {
  // A fork copies messages under new ids, so the keys are made from fields that a fork leaves unchanged.
  const messageId = `opencode ${thread.name} ${text(info.role)} ${readCreatedMs(info)} ${text(info.modelID)}`;
  const timed = events.filter(({ atMs }) => atMs > 0).sort((a, b) => a.atMs - b.atMs);
  const tokens = fields(info.tokens);
  for (const [index, { id, atMs, data, ref }] of timed.entries()) {
    thread.add(hashKey(`${messageId} ${id}`), atMs, adaptPrompt(data, session, thread), ref);
    if (index === 0) thread.countTokens(tokens.output, tokens.reasoning);
  }
}

/** A prompt gets the client's version. In a subagent's session it is only a note, since no person typed it. */
function adaptPrompt(data: EventData, session: Fields, thread: Thread): EventData {
  if (data.kind !== "prompt") return data;
  return thread.name === MAIN_THREAD ? { ...data, version: name(session.version) } : { kind: "note" };
}

function listEvents(
  message: SavedMessage,
  previous: SavedMessage | undefined,
  lastReply: SavedMessage | undefined,
): MessageEvent[] {
  const { info } = message;
  switch (info.role) {
    case "assistant":
      return listReplyEvents(message);
    case "user":
      return isShellNotice(message) ? [] : listUserEvents(message, lastReply);
    case "shell":
      return [{ id: "", atMs: readCompletedMs(info), data: SHELL_COMMAND }];
    case "skill":
      // A skill that is loaded within a turn is no prompt.
      if (isFollowedByStep(lastReply)) return [];
      return [{ id: "", atMs: readCreatedMs(info), data: { kind: "prompt", command: true } }];
    case "idle":
      return listIdleEvents(info, previous);
    default:
      return [];
  }
}

function isShellNotice({ info, parts }: SavedMessage): boolean {
  return info.role === "user" && parts[0]?.synthetic === true && SHELL_NOTICE.test(text(parts[0].text));
}

/**
 * Whether a message is the second half of a `!` command. Version 1 saves such a command as a notice, followed by an
 * assistant message that holds the call and has no `finish`.
 */
function isShellCall({ info, parts }: SavedMessage, previous: SavedMessage | undefined): boolean {
  const hasOnlyCalls = info.role === "assistant" && !info.finish && parts.every(isCall);
  return hasOnlyCalls && previous !== undefined && isShellNotice(previous) && previous.info.type === undefined;
}

function listCallTimesMs(calls: readonly Fields[]): number[] {
  return calls.flatMap((call) => Object.values(fields(fields(call.state).time)).map(time));
}

/**
 * Version 2 writes an `idle` message when it stops working. That gives an event only if the previous message left the
 * turn open.
 */
function listIdleEvents(info: Fields, previous: SavedMessage | undefined): MessageEvent[] {
  const hasSucceeded = info.outcome === "succeeded";
  const badEnd: EventData = { kind: info.outcome === "failed" ? "error" : "interrupt" };
  if (previous && isFollowedByStep(previous)) {
    return [{ id: "", atMs: readCompletedMs(previous.info), data: hasSucceeded ? { kind: "reply" } : badEnd }];
  }
  const isPromptUnanswered = previous?.info.type === "user" && !hasSucceeded;
  return isPromptUnanswered ? [{ id: "", atMs: readCreatedMs(info), data: badEnd }] : [];
}

/** Whether the model takes another step after this reply. */
function isFollowedByStep(reply: SavedMessage | undefined): boolean {
  return reply?.info.finish === "tool-calls" && !reply.info.error && !reply.parts.some(isRejected);
}

function listUserEvents(message: SavedMessage, lastReply: SavedMessage | undefined): MessageEvent[] {
  const { info, parts } = message;
  const atMs = readCreatedMs(info);
  if (parts.some(({ type }) => type === "compaction")) return [{ id: "", atMs, data: { kind: "note" } }];
  const typedParts = parts.filter(({ type, synthetic }) => /^(?:text|subtask|file)$/.test(text(type)) && !synthetic);
  if (typedParts.length === 0) {
    // A message is saved before its parts, and gives no event until they are there. A message with only synthetic parts
    // is the client's own.
    return parts.some(({ synthetic }) => synthetic) ? listWakeEvents(message) : [];
  }
  // A prompt that is typed while the agent works is read by the model only when the current step ends.
  const takenAtMs = Math.max(atMs, readCompletedMs(lastReply?.info ?? {}));
  if (takenAtMs > atMs && isFollowedByStep(lastReply)) {
    return [{ id: "", atMs: takenAtMs, data: { kind: "note", typed: true } }];
  }
  const features = extractPromptFeatures(joinText(typedParts));
  return [{ id: "", atMs: takenAtMs, data: { kind: "prompt", features, mode: name(info.agent) } }];
}

/** The groups are the id and the state of a background task that has ended. */
const TASK_END_NOTICE = /^<task id="([^"]+)" state="(?!running)(\w+)"/;

/**
 * The events of a user message that the client generated. Such a message wakes the agent: after a restart, at a task's
 * end, or for another reason.
 */
function listWakeEvents({ info, parts }: SavedMessage): MessageEvent[] {
  const atMs = readCreatedMs(info);
  const [, taskId, taskState] = TASK_END_NOTICE.exec(text(parts[0]?.text)) ?? [];
  const ref = hashRef(taskId);
  const wake: MessageEvent = { id: "", atMs, data: { kind: "wake" }, ref };
  if (fields(info.metadata).notice === "restart") return [{ id: "restart", atMs, data: { kind: "restart" } }, wake];
  if (taskId === undefined) return [wake];
  const status = taskState === "completed" ? "completed" : "failed";
  return [{ id: "task", atMs, data: { kind: "task-ended", status }, ref }, wake];
}

function listReplyEvents(message: SavedMessage): MessageEvent[] {
  const { info, parts } = message;
  const endMs = readCompletedMs(info);
  if (info.summary === true) {
    const forMs = amount(endMs - readCreatedMs(info));
    return [
      { id: "end", atMs: endMs, data: { kind: "note" } },
      { id: "spent", atMs: endMs, data: { kind: "spent", on: "compaction", forMs } },
    ];
  }
  const model = name(info.modelID);
  const events = parts.flatMap((part, index) =>
    isCall(part) ? listCallEvents(part, index, model) : listTextEvents(part, index, model),
  );
  const end = describeReplyEnd(message, model);
  if (!end) return events;
  // A reply that failed may never get a completion time. It then ends at the latest of its other timestamps.
  const lastKnownMs = Math.max(readCreatedMs(info), ...events.map(({ atMs }) => atMs));
  const atMs = info.error && endMs === UNKNOWN_TIME ? lastKnownMs : endMs;
  return [...events, { id: "end", atMs, data: end }];
}

/** The event with which a reply ends its turn. Undefined if the turn goes on, or its process died. */
function describeReplyEnd({ info, parts }: SavedMessage, model: string | undefined): EventData | undefined {
  if (parts.some(isDeadCall)) return undefined;
  if (info.error) {
    const error = fields(info.error);
    return { kind: /abort|interrupt/i.test(text(error.name ?? error.type)) ? "interrupt" : "error" };
  }
  // OpenCode stops when the person rejects a call, and waits for them.
  if (parts.some(isRejected)) return { kind: "interrupt" };
  if (info.finish === "tool-calls" || info.finish === "unknown" || parts.some(isCall)) return undefined;
  const lastText = text(parts.findLast(({ type }) => type === "text")?.text);
  return { kind: "reply", model, features: extractReplyFeatures(lastText) };
}

function listTextEvents(part: Fields, index: number, model: string | undefined): MessageEvent[] {
  if (part.type !== "text" && part.type !== "reasoning") return [];
  const atMs = time(fields(part.time).end);
  const events: MessageEvent[] = [{ id: `${index}`, atMs, data: { kind: "reply", model, more: "thought" } }];
  if (part.type === "text") {
    for (const guess of parseReplyGuess(text(part.text), model))
      events.push({ id: `${index} guess`, atMs, data: guess });
  }
  return events;
}

function listCallEvents(part: Fields, index: number, model: string | undefined): MessageEvent[] {
  const state = fields(part.state);
  if (state.status === "pending" || state.status === "streaming") return [];
  const tool = name(part.tool) ?? "unknown";
  const input = fields(state.input);
  const ref = hashRef(`${index} ${text(part.callID)}`);
  const startMs = time(fields(state.time).start);
  const endMs = time(fields(state.time).end);
  const isQuestion = tool === "question";
  const start: EventData = isQuestion ? { kind: "question", tool, model } : createCallEvent(tool, input, model);
  const events: MessageEvent[] = [{ id: `${index} call`, atMs: startMs, data: start, ref }];
  if (isDeadCall(part)) return [...events, { id: `${index} result`, atMs: endMs, data: { kind: "restart" } }];

  events.push({ id: `${index} result`, atMs: endMs, data: describeCallEnd(state, isQuestion), ref });
  for (const [position, made] of findCommitsAndPrs(text(state.output), detectGitIntent(input)).entries()) {
    events.push({ id: `${index} made ${position}`, atMs: endMs, data: made });
  }
  const { background, sessionId } = fields(state.metadata);
  if (background === true && sessionId) {
    const data = { kind: "task-started", task: "subagent" } as const;
    events.push({ id: `${index} task`, atMs: endMs, data, ref: hashRef(sessionId) });
  }
  return events;
}

/** A question fails when the person dismisses it, which stops the agent. */
function describeCallEnd(state: Fields, isQuestion: boolean): EventData {
  const failed = flag(state.status === "error");
  if (!isQuestion) return { kind: "result", failed };
  return failed ? { kind: "interrupt" } : { kind: "answer", features: extractPromptFeatures(text(state.output)) };
}

function isCall(part: Fields): boolean {
  return part.type === "tool";
}

function isRejected(part: Fields): boolean {
  return REJECTION.test(readCallError(part));
}

function isDeadCall(part: Fields): boolean {
  return DEAD_CALL_ERROR.test(readCallError(part));
}

function readCallError(part: Fields): string {
  const { error } = fields(part.state);
  return text(fields(error).message ?? error);
}

function joinText(parts: readonly Fields[]): string {
  return parts.map((part) => text(part.text ?? part.prompt)).join("\n");
}

export function readCreatedMs(info: Fields): number {
  return time(fields(info.time).created);
}

function readCompletedMs(info: Fields): number {
  return time(fields(info.time).completed);
}
