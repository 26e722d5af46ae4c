import { isAbsolute, join } from "node:path";
import { type EventData, SHELL_COMMAND } from "../../core/events.js";
import {
  amount,
  contentText,
  type Fields,
  fields,
  flag,
  list,
  name,
  parseJson,
  text,
  time,
} from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import { expandHome } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Format } from "../reading/format.js";
import type { Memory, Reading } from "../reading/reading.js";
import type { Source } from "../source.js";
import { createCallEvent } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs, seek, stopSeeking } from "../tools/git-output.js";
import { piHome } from "./home.js";

/** A message typed during a tool call is written straight after that call's result. */
const STEERING_MS = 1000;
/** The result with which OpenClaw closes a call that its last process left open. */
const DEAD_CALL = "[openclaw] missing tool result";

export const piTranscript: Format = {
  name: "pi",
  version: 3,
  claims: (record) => record.type === "session" && typeof record.id === "string" && "cwd" in record,
  read: (record, file) => readEntry(record, file, file.memory),
};

export function readEntry(record: Fields, file: Reading, memory: Memory): void {
  if (record.type === "session") memory.chat = name(record.id);
  if (!memory.chat) return;
  const thread = file.thread(text(memory.chat));
  if (record.type === "session") {
    Object.assign(thread.metadata, {
      cwd: name(record.cwd),
      fork: flag(record.parentSession ?? record.branchedFrom),
    });
  }
  if (record.type === "session_info") thread.metadata.title = name(record.name);
  if (record.thinkingLevel) memory.effort = name(record.thinkingLevel);
  if (record.type === "custom_message") memory.nudgedAtMs = time(record.timestamp);
  if (record.type !== "message") return;

  // The entry's time is when the message was complete. The message's own is when it was begun.
  const [atMs, message] = [time(record.timestamp), fields(record.message)];
  // The person's own command is written when it has ended. It changes nothing of where the agent stands.
  if (message.role === "bashExecution") {
    thread.add(hashKey(`pi ${atMs} ${time(message.timestamp)} shell`), atMs, SHELL_COMMAND);
    return;
  }
  // A result that comes after the last reply belongs to no call of this turn.
  if (message.role === "toolResult" && memory.hasStopped) return;
  // A fork keeps both times, and a migration adds ids, so the key is made of times.
  memory.repeat = memory.atMs === atMs ? (amount(memory.repeat) ?? 0) + 1 : 0;
  const id = `pi ${atMs} ${time(message.timestamp)} ${memory.repeat}`;
  // An extension's message need not set the agent to work, so it is known to have done so only by the reply.
  const nudgedAtMs = amount(memory.nudgedAtMs);
  if (nudgedAtMs && message.role === "assistant" && memory.role !== "user")
    thread.add(hashKey(`${id} wake`), nudgedAtMs, { kind: "wake" });
  if (message.role === "user") thread.notePrompt(contentText(message.content));
  const events = eventsOf(message, atMs, memory);
  for (const [index, [data, ref]] of events.entries()) thread.add(hashKey(id, index), atMs, data, ref);
  if (message.role === "assistant") {
    thread.countTokens(fields(message.usage).output);
    for (const guess of parseReplyGuess(contentText(message.content), name(message.model)))
      thread.add(hashKey(`${id} guess`), atMs, guess);
  }
  const hasStopped = events.at(-1)?.[0].kind === "reply";
  const role = events[0]?.[0].kind === "restart" ? undefined : name(message.role);
  Object.assign(memory, { atMs, role, nudgedAtMs: undefined, hasStopped });
}

function eventsOf(message: Fields, atMs: number, memory: Memory): [EventData, number?][] {
  if (message.role === "toolResult") {
    if (contentText(message.content).startsWith(DEAD_CALL)) return [[{ kind: "restart" }]];
    const ref = hashRef(message.toolCallId);
    const made = findCommitsAndPrs(contentText(message.content), stopSeeking(memory, ref));
    return [[{ kind: "result", failed: flag(message.isError) }, ref], ...made.map((data): [EventData] => [data])];
  }
  if (message.role === "user") {
    const isSteering = memory.role === "toolResult" && atMs - (amount(memory.atMs) ?? 0) < STEERING_MS;
    const features = extractPromptFeatures(contentText(message.content));
    return [[isSteering ? { kind: "note", typed: true } : { kind: "prompt", features, effort: name(memory.effort) }]];
  }
  if (message.role !== "assistant") return [];
  const [model, blocks] = [name(message.model), list(message.content).map(fields)];
  if (message.stopReason === "error") return [[{ kind: "error" }]];
  if (message.stopReason === "aborted") {
    return blocks.length > 0
      ? [[{ kind: "reply", model, more: "thought" }], [{ kind: "interrupt" }]]
      : [[{ kind: "interrupt" }]];
  }
  const calls = blocks.filter(({ type }) => type === "toolCall");
  if (calls.length === 0) return [[{ kind: "reply", model, features: extractReplyFeatures(contentText(blocks)) }]];
  for (const call of calls) seek(memory, hashRef(call.id), detectGitIntent(fields(call.arguments)));
  return calls.map((call) => [
    createCallEvent(name(call.name) ?? "unknown", fields(call.arguments), model),
    hashRef(call.id),
  ]);
}

export const pi: Source = {
  name: "pi",
  label: "pi",
  gives: ["causes", "interrupts", "title"],
  verified: "run",
  places(environment) {
    const [{ home, variables }, agent] = [environment, piHome(environment)];
    const { sessionDir } = fields(parseJson(readTextOrEmpty(join(agent, "settings.json"))));
    // A relative folder lies in each project, where only `nem import` can find it.
    const chosen = [text(variables.PI_CODING_AGENT_SESSION_DIR), text(sessionDir)]
      .map((path) => expandHome(path, home))
      .filter((path) => isAbsolute(path));
    return [...new Set([...chosen, join(agent, "sessions")])].map((path) => ({
      path,
      keeps: (file) => file.endsWith(".jsonl"),
    }));
  },
  setup: () => import("./setup.js"),
  resumeCommand: (chat) => ["pi", "--session", chat],
  formats: [piTranscript],
};
