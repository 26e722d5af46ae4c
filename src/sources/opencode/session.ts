import { type EventData, MAIN_THREAD, SHELL_COMMAND } from "../../core/events.js";
import { amount, type Fields, fields, flag, name, records, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import type { Reading } from "../reading/reading.js";
import { createCallEvent } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs } from "../tools/git-output.js";

/** An event of one message. `id` tells it from the others. */
type Step = readonly [id: string, atMs: number, data: EventData, ref?: number];

type SavedMessage = { readonly info: Fields; readonly parts: readonly Fields[] };

/** How the message begins that stands for the person's own `!` command. */
const SHELL_NOTICE = /^(?:The following (?:tool|shell command) was executed by the user|User shell command failed)/;
/** With feedback, the model is told why and works on. */
const REJECTION = /^The user (?:rejected|declined)(?!.* with the following feedback| fetching )/;
/** What version 2 writes when it starts again, to close a call that its last process left open. */
const DEAD_CALL = /^Tool execution interrupted: /;

export function readSession(session: Fields, messages: readonly Fields[], file: Reading): void {
  const [id, parent] = [name(session.id), name(session.parentID)];
  if (!id) return;
  const thread = file.thread(parent ?? id, parent ? id : MAIN_THREAD);
  const title = name(session.title);
  Object.assign(thread.metadata, {
    cwd: name(session.directory),
    root: name(session.root),
    title,
    fork: flag(session.fork || /\(fork #\d+\)$/.test(title ?? "")),
  });
  const saved = messages.map((message) => ({ info: fields(message.info), parts: records(message.parts) }));
  const latest = saved.at(-1)?.info ?? {};
  // A reply gives its events as it ends.
  thread.hasUncountedReplies = latest.role === "assistant" && "time" in latest && !latest.finish;
  let lastReply: SavedMessage | undefined;
  for (const [position, message] of saved.entries()) {
    const { info, parts } = message;
    const before = saved[position - 1];
    // Only a reply says which folder it was made in, and so where the prompt before it was typed.
    const { cwd, root } = fields(info.path ?? saved[position + 1]?.info.path);
    thread.enterFolder(name(cwd), { root: root === "/" ? undefined : name(root) });
    const isOwnCommand = isShellCall(message, before);
    const steps = isOwnCommand ? shellSteps(info, parts, file) : messageSteps(message, before, lastReply);
    if (isOwnCommand) thread.hasUncountedReplies = true;
    else if (info.role === "assistant") lastReply = message;
    else if (info.role === "user") thread.notePrompt(parts.map((part) => text(part.text ?? part.prompt)).join("\n"));
    // Noting the times of a `!` command takes back the turn that an earlier reader made of it.
    if (isShellNotice(message)) file.recordTimesMs?.push(time(fields(info.time).created));
    // A fork copies messages under new ids, so the key is made of what it keeps.
    const print = `opencode ${parent ? id : ""} ${text(info.role)} ${time(fields(info.time).created)} ${text(info.modelID)}`;
    const timed = steps.filter(([, atMs]) => atMs > 0).sort((a, b) => a[1] - b[1]);
    for (const [index, [step, atMs, data, ref]] of timed.entries()) {
      const own: EventData =
        data.kind !== "prompt" ? data : parent ? { kind: "note" } : { ...data, version: name(session.version) };
      thread.add(hashKey(`${print} ${step}`), atMs, own, ref);
      if (index === 0) thread.countTokens(fields(info.tokens).output, fields(info.tokens).reasoning);
    }
  }
}

function messageSteps(
  message: SavedMessage,
  before: SavedMessage | undefined,
  lastReply: SavedMessage | undefined,
): Step[] {
  const { info, parts } = message;
  const { created, completed } = fields(info.time);
  switch (info.role) {
    case "assistant":
      return replySteps(info, parts);
    case "user":
      return isShellNotice(message) ? [] : promptSteps(info, parts, lastReply);
    case "shell":
      return [["", time(completed), SHELL_COMMAND]];
    case "skill":
      return isGoingOn(lastReply) ? [] : [["", time(created), { kind: "prompt", command: true }]];
    case "idle":
      return idleSteps(info, before);
    default:
      return [];
  }
}

function isShellNotice({ info, parts }: SavedMessage): boolean {
  return info.role === "user" && parts[0]?.synthetic === true && SHELL_NOTICE.test(text(parts[0].text));
}

/** Version 1 saves a `!` command as the model's call, in a message with no `finish`. */
function isShellCall({ info, parts }: SavedMessage, before: SavedMessage | undefined): boolean {
  const isOneCall = info.role === "assistant" && !info.finish && parts.every(({ type }) => type === "tool");
  return isOneCall && before !== undefined && isShellNotice(before) && before.info.type === undefined;
}

function shellSteps(info: Fields, parts: readonly Fields[], { recordTimesMs }: Reading): Step[] {
  for (const part of parts) recordTimesMs?.push(...Object.values(fields(fields(part.state).time)).map(time));
  return [["shell", time(fields(info.time).completed), SHELL_COMMAND]];
}

/** Version 2 notes when it comes to rest. That is news only if the message before left the turn open. */
function idleSteps(info: Fields, before: SavedMessage | undefined): Step[] {
  const ending: EventData = { kind: info.outcome === "failed" ? "error" : "interrupt" };
  if (before && isGoingOn(before)) {
    const endMs = time(fields(before.info.time).completed);
    return [["", endMs, info.outcome === "succeeded" ? { kind: "reply" } : ending]];
  }
  const isUnanswered = before?.info.type === "user" && info.outcome !== "succeeded";
  return isUnanswered ? [["", time(fields(info.time).created), ending]] : [];
}

/** Whether another step of the model follows this one. */
function isGoingOn(reply: SavedMessage | undefined): boolean {
  return reply?.info.finish === "tool-calls" && !reply.info.error && !reply.parts.some(isRejected);
}

function isRejected(part: Fields): boolean {
  return REJECTION.test(errorText(fields(part.state)));
}

function errorText({ error }: Fields): string {
  return text(fields(error).message ?? error);
}

function promptSteps(info: Fields, parts: readonly Fields[], lastReply: SavedMessage | undefined): Step[] {
  const atMs = time(fields(info.time).created);
  // A message is saved before its parts, and says nothing until they are.
  if (parts.length === 0) return [];
  if (parts.some(({ type }) => type === "compaction")) return [["", atMs, { kind: "note" }]];
  const typed = parts.filter(({ type, synthetic }) => /^(?:text|subtask|file)$/.test(text(type)) && !synthetic);
  if (typed.length === 0) {
    if (!parts.some(({ synthetic }) => synthetic)) return [];
    const [, task, state] = /^<task id="([^"]+)" state="(?!running)(\w+)"/.exec(text(parts[0]?.text)) ?? [];
    const wake: Step = ["", atMs, { kind: "wake" }, hashRef(task)];
    if (fields(info.metadata).notice === "restart") return [["restart", atMs, { kind: "restart" }], wake];
    const status = state === "completed" ? state : "failed";
    return task ? [["task", atMs, { kind: "task-ended", status }, hashRef(task)], wake] : [wake];
  }
  // A prompt typed while the agent works is taken up when that step ends.
  const takenAtMs = Math.max(atMs, time(fields(lastReply?.info.time).completed));
  if (takenAtMs > atMs && isGoingOn(lastReply)) return [["", takenAtMs, { kind: "note", typed: true }]];
  const features = extractPromptFeatures(typed.map((part) => text(part.text ?? part.prompt)).join("\n"));
  return [["", takenAtMs, { kind: "prompt", features, mode: name(info.agent) }]];
}

/** Rows are updated in place, so only what can no longer change becomes an event. */
function replySteps(info: Fields, parts: readonly Fields[]): Step[] {
  const [model, endMs] = [name(info.modelID), time(fields(info.time).completed)];
  if (info.summary === true) {
    const forMs = amount(endMs - time(fields(info.time).created));
    return [
      ["end", endMs, { kind: "note" }],
      ["spent", endMs, { kind: "spent", on: "compaction", forMs }],
    ];
  }
  const steps = parts.flatMap((part, index): Step[] => {
    if (part.type === "tool") return toolSteps(part, index, model);
    const isSaid = part.type === "text" || part.type === "reasoning";
    const saidAtMs = time(fields(part.time).end);
    const guesses = parseReplyGuess(part.type === "text" ? text(part.text) : "", model).map(
      (guess): Step => [`${index} guess`, saidAtMs, guess],
    );
    return isSaid ? [[`${index}`, saidAtMs, { kind: "reply", model, more: "thought" }], ...guesses] : [];
  });
  if (parts.some((part) => DEAD_CALL.test(errorText(fields(part.state))))) return steps;
  if (info.error) {
    const kind = /abort|interrupt/i.test(text(fields(info.error).name ?? fields(info.error).type))
      ? "interrupt"
      : "error";
    return [
      ...steps,
      ["end", endMs || Math.max(time(fields(info.time).created), ...steps.map(([, atMs]) => atMs)), { kind }],
    ];
  }
  // OpenCode stops when the person rejects a call, and waits for them.
  if (parts.some(isRejected)) return [...steps, ["end", endMs, { kind: "interrupt" }]];
  if (info.finish === "tool-calls" || info.finish === "unknown" || parts.some(({ type }) => type === "tool"))
    return steps;
  const said = text(parts.findLast(({ type }) => type === "text")?.text);
  return [...steps, ["end", endMs, { kind: "reply", model, features: extractReplyFeatures(said) }]];
}

function toolSteps(part: Fields, index: number, model: string | undefined): Step[] {
  const [tool, state, ref] = [
    name(part.tool) ?? "unknown",
    fields(part.state),
    hashRef(`${index} ${text(part.callID)}`),
  ];
  const [startMs, endMs, failed] = [
    time(fields(state.time).start),
    time(fields(state.time).end),
    flag(state.status === "error"),
  ];
  const [start, end]: [EventData, EventData] =
    tool === "question"
      ? [
          { kind: "question", tool, model },
          failed ? { kind: "interrupt" } : { kind: "answer", features: extractPromptFeatures(text(state.output)) },
        ]
      : [createCallEvent(tool, fields(state.input), model), { kind: "result", failed }];
  if (state.status === "pending" || state.status === "streaming") return [];
  if (DEAD_CALL.test(errorText(state)))
    return [
      [`${index} call`, startMs, start, ref],
      [`${index} result`, endMs, { kind: "restart" }],
    ];
  const steps: Step[] = [
    [`${index} call`, startMs, start, ref],
    [`${index} result`, endMs, end, ref],
    ...findCommitsAndPrs(text(state.output), detectGitIntent(fields(state.input))).map(
      (made, at): Step => [`${index} made ${at}`, endMs, made],
    ),
  ];
  const { background, sessionId } = fields(state.metadata);
  if (background === true && sessionId)
    steps.push([`${index} task`, endMs, { kind: "task-started", task: "subagent" }, hashRef(sessionId)]);
  return steps;
}
