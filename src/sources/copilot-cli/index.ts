import { dirname, join } from "node:path";
import { type EventData, HOOK_THREAD, MAIN_THREAD, SHELL_COMMAND } from "../../core/events.js";
import { amount, type Fields, fields, flag, list, name, parseJson, scalar, text, time } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import type { Memory, Reading, Thread } from "../reading/reading.js";
import type { SideFacts, Source } from "../source.js";
import { createCallEvent } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs, seek, stopSeeking } from "../tools/git-output.js";
import { copilotHome } from "./home.js";

const QUESTION_TOOLS = new Set(["ask_user", "exit_plan_mode"]);

/** Adds an event at the record's time, to the thread of the record's agent unless another is named. */
type Add = (data: EventData, id?: unknown, thread?: string) => void;

export const transcript: Format = {
  name: "copilot-cli",
  version: 3,
  claims: ({ type, data }) => type === "session.start" && typeof fields(data).sessionId === "string",
  read: (record, file) => readEvent(record, file, MAIN_THREAD),
};

/** `main` is the thread for all that is no subagent's. */
export function readEvent(record: Fields, file: Reading, main: string): void {
  const [{ memory }, data] = [file, fields(record.data)];
  if (record.type === "session.start")
    Object.assign(memory, { chat: name(data.sessionId), version: name(data.copilotVersion) });
  if (!memory.chat) return;
  const [chat, agent, atMs] = [text(memory.chat), name(record.agentId), time(record.timestamp)];
  if (record.type === "session.start" || record.type === "session.resume")
    readContext(fields(data.context), file.thread(chat, main), memory);
  if (record.type === "session.context_changed" && !agent) readContext(data, file.thread(chat, main), memory);
  if (memory.cwd)
    file.thread(chat, main).enterFolder(name(memory.cwd), { root: name(memory.root), remote: name(memory.remote) });
  if (record.type === "session.title_changed") file.thread(chat, main).metadata.title = name(data.title);
  let added = 0;
  const add: Add = (data, id, thread = agent ?? main) =>
    file
      .thread(chat, thread)
      .add(hashKey(`${text(record.id)} ${scalar(record.type)} ${atMs}`, added++), atMs, data, hashRef(id));
  const type = text(record.type);
  if (type === "user.message") file.thread(chat, agent ?? main).notePrompt(text(data.content));
  if (type.startsWith("tool.")) readTool(type, data, memory, add);
  else if (type.startsWith("permission.")) readPermission(type, data, atMs, memory, add);
  else if (type.startsWith("subagent.") || type === "system.notification") readSubagent(type, data, memory, add);
  else readMessage(type, data, agent !== undefined, memory, add);
  if (type === "assistant.message") file.thread(chat, agent ?? main).countTokens(data.outputTokens);
}

function readContext(context: Fields, thread: Thread, memory: Memory): void {
  const { cwd, gitRoot, repository, repositoryHost = "github.com", branch } = context;
  memory.branch = name(branch);
  if (!name(cwd)) return;
  const remote = name(repository) && `https://${text(repositoryHost)}/${repository}`;
  const folder = { cwd: name(cwd), root: name(gitRoot), remote };
  if (!memory.cwd) Object.assign(thread.metadata, folder);
  Object.assign(memory, folder);
}

function readMessage(type: string, data: Fields, isSubagent: boolean, memory: Memory, add: Add): void {
  if (type === "user.message") {
    const isAside = isSubagent || data.isAutopilotContinuation || text(data.source).startsWith("skill-");
    if (isAside || !/^(?:|idle|queued)$/.test(text(data.delivery)))
      add({ kind: "note", typed: flag(!isAside && !data.source) });
    else if (/^(?:system|agent-|schedule)/.test(text(data.source))) add({ kind: "wake" });
    else
      add({
        kind: "prompt",
        features: extractPromptFeatures(text(data.content)),
        branch: name(memory.branch),
        version: name(memory.version),
      });
  } else if (type === "assistant.message") {
    const more = list(data.toolRequests).length > 0 ? "call" : undefined;
    add({
      kind: "reply",
      model: name(data.model),
      more,
      features: more || isSubagent ? undefined : extractReplyFeatures(text(data.content)),
    });
    for (const guess of parseReplyGuess(text(data.content), name(data.model))) add(guess);
  } else if (type === "session.task_complete") add({ kind: "reply" });
  else if (type === "abort") add({ kind: "interrupt" });
  else if (type === "session.error")
    add({ kind: "error", limit: flag(/^(?:quota|rate_limit)$/.test(text(data.errorType))) });
  else if (type === "session.resume" && !data.alreadyInUse && !data.sessionWasActive) add({ kind: "restart" });
  else if (type === "session.shutdown") add({ kind: "exit" });
}

function readTool(type: string, data: Fields, memory: Memory, add: Add): void {
  const id = text(data.toolCallId);
  if (type === "tool.execution_start") {
    const [tool, input, model] = [name(data.toolName) ?? "unknown", fields(data.arguments), name(data.model)];
    memory[`call ${id}`] = tool;
    seek(memory, id, detectGitIntent(input));
    if (tool === "task" && input.mode === "background") memory[`agent ${hashRef(input.name)}`] = id;
    add(QUESTION_TOOLS.has(tool) ? { kind: "question", tool, model } : createCallEvent(tool, input, model), id);
  } else if (type === "tool.execution_complete" && data.isUserRequested) add(SHELL_COMMAND);
  else if (type === "tool.execution_complete") {
    const isAnswer = QUESTION_TOOLS.has(text(memory[`call ${id}`]));
    delete memory[`call ${id}`];
    const features = isAnswer ? extractPromptFeatures(text(fields(data.result).content)) : undefined;
    add(isAnswer ? { kind: "answer", features } : { kind: "result", failed: flag(data.success === false) }, id);
    for (const made of findCommitsAndPrs(text(fields(data.result).content), stopSeeking(memory, id))) add(made);
  }
}

/** Copilot alone saves both ends of a permission prompt, so its transcript tells what another's hooks do. */
function readPermission(type: string, data: Fields, atMs: number, memory: Memory, add: Add): void {
  const request = `request ${text(data.requestId)}`;
  const askedAtMs = amount(memory[request]);
  if (type === "permission.requested" && !data.resolvedByHook) {
    memory[request] = atMs;
    const tool = name(memory[`call ${text(fields(data.permissionRequest).toolCallId)}`]);
    add({ kind: "signal", says: "permission", tool }, undefined, HOOK_THREAD);
  } else if (type === "permission.completed" && askedAtMs !== undefined) {
    delete memory[request];
    add({ kind: "approval" }, undefined, MAIN_THREAD);
    add({ kind: "blocked", forMs: Math.max(0, atMs - askedAtMs) }, undefined, MAIN_THREAD);
  }
}

function readSubagent(type: string, data: Fields, memory: Memory, add: Add): void {
  const id = name(data.toolCallId);
  if (type === "system.notification") add({ kind: "wake" }, memory[`agent ${hashRef(fields(data.kind).agentId)}`]);
  else if (!id || !Object.values(memory).includes(id)) return;
  else if (type === "subagent.started") add({ kind: "task-started", task: "subagent" }, id, MAIN_THREAD);
  else if (type === "subagent.completed" || type === "subagent.failed") {
    const status = type === "subagent.failed" ? "failed" : data.cancelled ? "stopped" : "completed";
    add({ kind: "task-ended", status }, id, MAIN_THREAD);
  }
}

export const copilotCli: Source = {
  name: "copilot-cli",
  label: "Copilot CLI",
  gives: ["causes", "interrupts", "questions", "subagents", "permissions", "branch", "title"],
  verified: "run",
  places: (environment) => [
    {
      path: join(copilotHome(environment), "session-state"),
      keeps: (path) => /(?:[\\/]events|session-state[\\/][^\\/]*)\.jsonl$/.test(path),
    },
  ],
  readSideFacts: titleBeside,
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["copilot", `--resume=${chat}`],
  formats: [transcript],
};

/** A chat's name is in `workspace.yaml`, formerly as its summary. A YAML parser would slow every hook for one scalar. */
export function titleBeside(events: string): SideFacts | undefined {
  if (!/[\\/]events\.jsonl$/.test(events)) return undefined;
  const yaml = readTextOrEmpty(join(dirname(events), "workspace.yaml"));
  const given = scalarOf(yaml, "name");
  return {
    title: given ?? scalarOf(yaml, "summary"),
    isTitleChosen: flag(given !== undefined && scalarOf(yaml, "user_named") === "true"),
  };
}

function scalarOf(yaml: string, key: string): string | undefined {
  const [, lines = ""] = new RegExp(String.raw`^${key}:(.*(?:\r?\n[ \t].*)*)`, "m").exec(yaml) ?? [];
  const value = lines
    .replace(/^ *[|>][+-]?\d?\s/, "")
    .replace(/\s+/g, " ")
    .trim();
  if (value.startsWith('"')) return name(parseJson(value));
  return name(
    value.startsWith("'") ? value.slice(1, -1).replaceAll("''", "'") : value.replace(/^(?:null|~)$| #.*/, ""),
  );
}
