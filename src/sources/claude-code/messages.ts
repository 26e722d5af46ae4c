import type { EventData, Opening, TaskStatus, TaskType } from "../../core/events.js";
import { MAIN_THREAD, SHELL_COMMAND } from "../../core/events.js";
import {
  amount,
  contentText,
  type Fields,
  fields,
  findTagText,
  flag,
  list,
  name,
  text,
  time,
} from "../../core/fields.js";
import { hashBucket, hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import type { Memory, Thread } from "../reading/reading.js";
import { createCallEvent, createResultEvent } from "../tools/calls.js";
import { detectGitIntent, seek } from "../tools/git-output.js";
import { endProgress, expectProgress, readMade } from "./calls.js";
import { errorOf, isDenial } from "./errors.js";
import { QUESTION_TOOLS } from "./hooks.js";
import { readLocalOutput } from "./local-output.js";
import type { Speaker } from "./speaker.js";
import { INTERRUPT, isObserver, SESSION_ENDED, SLASH_COMMAND, speakerOf } from "./speaker.js";

/** What a resumed chat is told of a task that died with the last process. */
export const LOST_NOTICE = /No completion record was found|before the previous session ended/;
/** How long a command may run, unless its call says otherwise. */
const BASH_TIMEOUT_MS = 120_000;
const SHELL_TOOLS = new Set(["Bash", "PowerShell"]);
const UUID_LENGTH = 36;

/** A fork keeps a record's uuid, or points at it. Anything but a real uuid may be repeated, so it needs the time. */
function idOf(record: Fields): string {
  const uuid = text(fields(record.forkedFrom).messageUuid) || text(record.uuid);
  return uuid.length === UUID_LENGTH ? uuid : `${uuid} ${text(record.type)} ${text(record.timestamp)}`;
}

export function readAssistant(record: Fields, thread: Thread, memory: Memory): void {
  const [id, atMs, message] = [idOf(record), time(record.timestamp), fields(record.message)];
  if (record.isApiErrorMessage) {
    thread.add(hashKey(id), atMs, errorOf(record, contentText(message.content), atMs));
    return;
  }
  if (message.model === "<synthetic>") {
    thread.hasUncountedReplies = true;
    // A resumed client answers so for the model, if the last process never did.
    if (contentText(message.content) === "No response requested.")
      thread.add(hashKey(id), atMs, { kind: "restart", ...openingOf(record, memory) });
    return;
  }
  memory.stepAtMs = atMs;
  const [model, reply] = [name(message.model), name(message.id)];
  const isSameReply = reply !== undefined && reply === memory.reply;
  const continues = flag(isSameReply && memory.hasResult);
  const calls = list(message.content)
    .map(fields)
    .filter((block) => block.type === "tool_use");
  const said = contentText(message.content);
  if (thread.name === MAIN_THREAD)
    for (const guess of parseReplyGuess(said, model)) thread.add(hashKey(`${id} guess`), atMs, guess);
  for (const [index, block] of calls.entries()) {
    const [tool, ref] = [name(block.name) ?? "unknown", hashRef(block.id)];
    const call: EventData = QUESTION_TOOLS.has(tool)
      ? { kind: "question", tool, model }
      : createCallEvent(tool, fields(block.input), model, SHELL_TOOLS.has(tool) ? BASH_TIMEOUT_MS : undefined);
    seek(memory, ref, detectGitIntent(fields(block.input)));
    if (tool === "Bash" && thread.name === MAIN_THREAD) expectProgress(memory);
    if (call.kind === "question") {
      if (!memory[`question ${ref}`]) memory.questions = (amount(memory.questions) ?? 0) + 1;
      memory[`question ${ref}`] = tool;
    }
    thread.add(hashKey(id, index), atMs, continues ? { ...call, continues } : call, ref);
  }
  if (calls.length === 0) {
    const more = said === "" ? "thought" : message.stop_reason === "tool_use" ? "call" : undefined;
    const features = more || thread.name !== MAIN_THREAD ? undefined : extractReplyFeatures(said);
    thread.add(hashKey(id), atMs, { kind: "reply", model, features, more, continues });
  }
  // Each row of a reply repeats its count, which is a true one only on a row that says why the reply stopped.
  const counted = isSameReply ? (amount(memory.tokens) ?? 0) : 0;
  const stated = message.stop_reason ? amount(fields(message.usage).output_tokens) : undefined;
  memory.tokens = Math.max(counted, stated ?? 0);
  thread.countTokens(memory.tokens - counted);
  memory.reply = reply;
  memory.hasResult = undefined;
}

export function readUser(record: Fields, thread: Thread, memory: Memory): void {
  const [id, atMs, { content }] = [idOf(record), time(record.timestamp), fields(record.message)];
  const blocks = list(content).map(fields);
  const results = blocks.filter((block) => block.type === "tool_result");
  if (results.length > 0) {
    if (record.toolDenialBeforeRun && record.toolDenialKind === "user-rejected") {
      const forMs = atMs - (amount(memory.stepAtMs) ?? atMs);
      if (forMs > 0) thread.add(hashKey(`${id} refused`), atMs, { kind: "blocked", forMs });
    }
    memory.stepAtMs = atMs;
    memory.hasResult = true;
    for (const [index, block] of results.entries()) {
      readResult(record, block, hashKey(id, index), atMs, thread, memory);
      readMade(record, block, id, thread, memory);
    }
    readTaskChange(fields(record.toolUseResult), id, atMs, thread);
    return;
  }
  const key = hashKey(id);
  const said = contentText(content);
  if (thread.name !== MAIN_THREAD) {
    thread.add(key, atMs, describeSubagentMessage(record, said), record.isMeta ? hashRef(thread.name) : 0);
    return;
  }
  readNotification(said, atMs, thread);
  memory.observes ||= flag(isObserver(record, said));
  const writer = speakerOf(record, said, blocks.length > 0 && blocks.some((block) => block.type !== "text"));
  const speaker: Speaker = memory.observes && writer.is === "person" ? { is: "machine" } : writer;
  // A forked skill is the one command that has no tags. Only the caveat before it tells it from a prompt.
  const isBareCommand = memory.followsCaveat && SLASH_COMMAND.test(said);
  memory.followsCaveat = flag(speaker.is === "caveat");
  switch (speaker.is) {
    case "person":
      thread.notePrompt(speaker.said);
      memory.mayBeSkill = flag(isBareCommand);
      memory.stepAtMs = atMs;
      thread.add(key, atMs, {
        kind: "prompt",
        ...openingOf(record, memory),
        features: extractPromptFeatures(speaker.said),
        command: flag(speaker.command || isBareCommand),
        approvesPlan: flag(record.planContent || said.startsWith("Implement the following plan")),
      });
      return;
    case "machine":
      thread.notePrompt(said);
      thread.add(
        key,
        atMs,
        {
          kind: "wake",
          ...openingOf(record, memory),
          unattended: flag(memory.observes || said.startsWith("<scheduled-task")),
        },
        hashRef(findTagText(said, "task-id")),
      );
      return;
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
      readLocalOutput(said, key, atMs, thread);
      return;
    case "restart":
      thread.add(key, atMs, { kind: "restart", ...openingOf(record, memory) });
      return;
    case "shell-output":
      memory.stepAtMs = atMs;
      thread.add(key, atMs, { ...SHELL_COMMAND, ...openingOf(record, memory) });
      return;
    case "caveat":
    case "bookkeeping":
      return;
  }
}

/** A subagent that the model starts is given a plain message. One that a skill starts is given an injected one. */
function describeSubagentMessage(record: Fields, said: string): EventData {
  if (SESSION_ENDED.test(said)) return { kind: "restart" };
  if (!record.isMeta || record.parentUuid) return { kind: "note" };
  return { kind: "note", skill: true, headless: flag(record.entrypoint === "sdk-cli") };
}

function openingOf(record: Fields, memory: Memory): Opening {
  memory.mode = name(record.permissionMode) ?? memory.mode;
  return {
    mode: name(memory.mode),
    branch: name(record.gitBranch),
    version: name(record.version),
    headless: flag(record.entrypoint === "sdk-cli"),
  };
}

function readResult(record: Fields, block: Fields, key: number, atMs: number, thread: Thread, memory: Memory): void {
  const ref = hashRef(block.tool_use_id);
  const failed = flag(block.is_error);
  const question = memory.questions && memory[`question ${ref}`];
  if (question) {
    delete memory[`question ${ref}`];
    memory.questions = Number(memory.questions) - 1;
  }
  if (failed && (record.toolCallEnded === "end_unknown" || SESSION_ENDED.test(text(block.content)))) {
    thread.add(key, atMs, { kind: "restart", ...openingOf(record, memory) });
    return;
  }
  if (question) {
    const approvesPlan = flag(question === "ExitPlanMode" && !failed);
    const features = approvesPlan ? undefined : extractPromptFeatures(contentText(block.content));
    thread.add(key, atMs, { kind: "answer", ...openingOf(record, memory), approvesPlan, features, failed }, ref);
    return;
  }
  if (record.permissionDecision) readPermission(record, ref, key, atMs, thread, memory);
  const interrupted = failed && text(block.content).startsWith(INTERRUPT);
  const [ranMs, source] = [endProgress(ref, atMs, memory), text(fields(record.permissionDecision).source)];
  const unasked = flag(source && !source.startsWith("user"));
  const result = createResultEvent(failed, ranMs, unasked);
  const isDenied = failed && isDenial(record, block);
  thread.add(key, atMs, interrupted ? { kind: "interrupt" } : isDenied ? { ...result, denied: true } : result, ref);
}

/** Newer clients note when a call really started, and whether a person let it. */
function readPermission(record: Fields, ref: number, key: number, atMs: number, thread: Thread, memory: Memory): void {
  const forMs = amount(memory[`blocked ${ref}`]);
  if (forMs === undefined) return;
  delete memory[`blocked ${ref}`];
  if (text(fields(record.permissionDecision).source).startsWith("user")) {
    thread.add(hashKey(`${key} blocked`), atMs, { kind: "blocked", forMs }, ref);
  }
}

/** Only a result tells that work went to the background: the call's input does not. */
function readTaskChange(result: Fields, id: string, atMs: number, thread: Thread): void {
  const launch = launchOf(result);
  if (launch) {
    const label = typeof result.description === "string" ? hashBucket(result.description) : undefined;
    thread.add(hashKey(`${id} task`), atMs, { kind: "task-started", task: launch[0], label }, hashRef(launch[1]));
    return;
  }
  const polled = fields(result.task);
  const isStop = typeof result.task_type === "string" && typeof result.message === "string";
  const status = isStop ? "stopped" : statusOf(polled.status);
  const task = isStop ? result.task_id : polled.task_id;
  if (status && task) thread.add(hashKey(`${id} task`), atMs, { kind: "task-ended", status }, hashRef(task));
}

function launchOf(result: Fields): [TaskType, unknown] | undefined {
  if (result.status === "async_launched") return ["subagent", result.agentId ?? result.taskId];
  if (result.resumedAgentId) return ["subagent", result.resumedAgentId];
  if (result.backgroundTaskId) return ["shell", result.backgroundTaskId];
  if (result.taskId && result.timeoutMs !== undefined) return ["monitor", result.taskId];
  return undefined;
}

export function statusOf(value: unknown): TaskStatus | undefined {
  return (["completed", "failed", "stopped", "killed"] as const).find((status) => status === value);
}

/** A notification with no status is a monitor's event, not the end of a task. */
export function readNotification(content: string, atMs: number, thread: Thread): void {
  const end = (task: string, status: TaskStatus | undefined): void => {
    if (task && status)
      thread.add(hashKey(`${task} ended ${atMs}`), atMs, { kind: "task-ended", status }, hashRef(task));
  };
  if (!content.startsWith("<task-notification>")) return;
  for (const notice of content.split("<task-notification>").slice(1)) {
    const isLost = LOST_NOTICE.test(notice.slice(0, 2000));
    end(findTagText(notice, "task-id"), isLost ? "lost" : statusOf(findTagText(notice, "status")));
  }
}

/** A prompt or a notification that was folded into the running turn. */
export function readQueuedCommand(record: Fields, thread: Thread): void {
  const attachment = fields(record.attachment);
  const atMs = time(record.timestamp);
  const said = contentText(attachment.prompt);
  readNotification(said, atMs, thread);
  thread.notePrompt(said);
  thread.add(hashKey(idOf(record)), atMs, {
    kind: "note",
    typed: flag(speakerOf(attachment, said, false).is === "person"),
  });
}
