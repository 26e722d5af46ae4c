/**
 * Every step is stamped at its start, in whole seconds. So the time that a turn's last reply takes is not recorded,
 * and a call begins not with the model's step that makes it, but with the step that holds its result.
 */

import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type EventData, MAIN_THREAD } from "../core/events.js";
import {
  amount,
  type Fields,
  fields,
  findTagText,
  flag,
  name,
  parseFields,
  parseJson,
  records,
  text,
  time,
} from "../core/fields.js";
import { hashKey, hashRef } from "../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../core/privacy/text-features.js";
import { parseReplyGuess } from "../core/turns/guesses.js";
import { listPathsOrEmpty, readDocumentOrEmpty } from "../platform/files/optional-files.js";
import type { Format } from "./reading/format.js";
import { wholeFile } from "./reading/format.js";
import type { Reading, Thread } from "./reading/reading.js";
import type { Source } from "./source.js";
import { createCallEvent } from "./tools/calls.js";
import { detectGitIntent, findCommitsAndPrs } from "./tools/git-output.js";

const IN_BRAIN = /^(.*)[\\/]([^\\/]+)[\\/]\.system_generated[\\/]/;

type Add = (data: EventData, ref?: number, atMs?: number) => void;

/** A call whose result has not been read yet. `add` adds an event to the step that made it. */
type OpenCall = { readonly tool: string; readonly input: Fields; readonly add: Add };

export const transcript: Format = {
  name: "antigravity",
  version: 3,
  claims: (record) => typeof record.step_index === "number" && "source" in record && "created_at" in record,
  ...wholeFile(readFile),
};

/** No record names its conversation. The folder does, and a file found elsewhere is named for its first step. */
function readFile(lines: readonly Fields[], file: Reading): void {
  const [, brain, folder] = IN_BRAIN.exec(file.path) ?? [];
  for (const [index, steps] of splitConversations(lines).entries()) {
    const [first] = steps;
    const seed = hashKey(`${text(first.created_at)} ${text(first.content).slice(0, 100)}`);
    const id = (index === 0 ? folder : undefined) ?? seed.toString(16);
    const parent = brain === undefined ? undefined : findParent(brain, id, time(first.created_at));
    const conversation = new Conversation(file.thread(parent ?? id, parent ? id : MAIN_THREAD), seed);
    for (const step of steps.toSorted((a, b) => indexOf(a) - indexOf(b))) {
      file.recordTimesMs?.push(time(step.created_at));
      conversation.read(step);
    }
  }
}

/** A recording may join several conversations, each of which counts its steps from 0. */
function splitConversations(lines: readonly Fields[]): [Fields, ...Fields[]][] {
  const conversations: [Fields, ...Fields[]][] = [];
  for (const step of lines.filter(({ step_index }) => amount(step_index) !== undefined)) {
    const current = conversations.at(-1);
    if (current && (indexOf(step) > 0 || step.created_at === current[0].created_at)) current.push(step);
    else conversations.push([step]);
  }
  return conversations;
}

function indexOf(step: Fields): number {
  return amount(step.step_index) ?? 0;
}

class Conversation {
  private model: string | undefined;
  private repliedAtIndex: number | undefined;
  /** No id ties a result to its call. They come in the same order. */
  private openCalls: OpenCall[] = [];

  constructor(
    private readonly thread: Thread,
    private readonly seed: number,
  ) {}

  read(step: Fields): void {
    const startMs = time(step.created_at);
    const id = `${this.seed} ${indexOf(step)} ${text(step.type)} ${startMs}`;
    let added = 0;
    const add: Add = (data, ref = 0, atMs = startMs) => this.thread.add(hashKey(id, added++), atMs, data, ref);
    const content = text(step.content);
    if (step.type === "USER_INPUT") this.readPrompt(content, add);
    else if (step.type === "PLANNER_RESPONSE") this.readReply(step, content, add);
    else if (step.source === "MODEL") this.readResult(step, content, add);
    else if (step.type === "SYSTEM_MESSAGE") readMessage(content, add);
    else if (step.type === "ERROR_MESSAGE") add({ kind: "error" });
    // The step after a chat's first reply is a checkpoint, which dates that reply's end.
    else if (step.type === "CHECKPOINT" && this.repliedAtIndex === indexOf(step) - 1) add({ kind: "reply" });
  }

  private readPrompt(content: string, add: Add): void {
    this.closeCalls();
    this.model = name(/`Model Selection` from .*? to (.{1,60}?)\. /.exec(content)?.[1]) ?? this.model;
    if (this.thread.name !== MAIN_THREAD) add({ kind: "note" });
    else add({ kind: "prompt", features: extractPromptFeatures(findTagText(content, "USER_REQUEST") || content) });
  }

  private readReply(step: Fields, content: string, add: Add): void {
    const { model } = this;
    this.closeCalls();
    this.openCalls = records(step.tool_calls).map((call) => ({
      tool: name(call.name) ?? "unknown",
      input: unquoted(fields(call.args)),
      add,
    }));
    if (this.openCalls.length === 0) {
      this.repliedAtIndex = indexOf(step);
      add({ kind: "reply", model, features: extractReplyFeatures(content) });
      return;
    }
    for (const { input } of this.openCalls) this.thread.metadata.cwd ??= name(input.Cwd);
    // Until a call has its result, the turn shows only that the model is at work.
    add({ kind: "note" });
    this.thread.hasUncountedReplies = true;
    for (const guess of parseReplyGuess(content, model)) add(guess);
  }

  /** A call that never got a result has only the stamp of the step that made it. */
  private closeCalls(): void {
    for (const { tool, input, add } of this.openCalls.splice(0)) add(createCallEvent(tool, input, this.model));
  }

  private readResult(step: Fields, content: string, add: Add): void {
    const completedMs = time(/^Completed At: (\S+)/m.exec(content.slice(0, 200))?.[1]);
    const startMs = time(step.created_at);
    const endMs = completedMs || startMs;
    const call = this.openCalls.shift();
    // A result with one time does not show where the model's part ended, and its call keeps the model's stamp.
    const hasOwnStart = completedMs > 0 || step.status === "RUNNING";
    call?.add(createCallEvent(call.tool, call.input, this.model), 0, hasOwnStart ? startMs : undefined);
    add({ kind: "result", failed: flag(step.status === "ERROR") }, 0, endMs);
    for (const made of findCommitsAndPrs(content.replace(/^\t+/gm, ""), detectGitIntent(call?.input ?? {})))
      add(made, 0, endMs);
    for (const id of listLaunched(step.type, content))
      add({ kind: "task-started", task: "subagent" }, hashRef(id), endMs);
  }
}

/** Each argument is itself JSON. */
function unquoted(args: Fields): Fields {
  return Object.fromEntries(
    Object.entries(args).map(([key, value]) => [
      key,
      /^(?:Cwd|CommandLine)$/.test(key) ? (parseJson(text(value)) ?? value) : value,
    ]),
  );
}

function readMessage(content: string, add: Add): void {
  const sender = /\bsender=(\S+)/.exec(content.slice(0, 1000))?.[1];
  if (sender === undefined || sender === "system") return;
  add({ kind: "task-ended", status: "completed" }, hashRef(sender));
  add({ kind: "wake" }, hashRef(sender));
}

/** The full file is the same conversation, with its texts uncut. */
function keeps(path: string): boolean {
  return (
    /[\\/]transcript\.jsonl$/.test(path) ||
    (/[\\/]transcript_full\.jsonl$/.test(path) && !existsSync(path.replace(/_full(?=\.jsonl$)/, "")))
  );
}

export const antigravity: Source = {
  name: "antigravity",
  label: "Antigravity",
  gives: ["causes", "subagents"],
  verified: "files",
  places: ({ home }) =>
    ["antigravity-cli", "antigravity", "antigravity-ide"].map((app) => ({
      path: join(home, ".gemini", app, "brain"),
      keeps,
    })),
  formats: [transcript],
};

/** A subagent has a folder of its own beside its parent's, and only the parent's transcript ties the two. */

const LAUNCH = "Created the following subagents";
const QUOTED_ID = /": *"([\da-f]{8}(?:-[\da-z]{4}){3}-[\da-z]{12})"/g;

/** The conversations that a step's text says it has started. */
export function listLaunched(type: unknown, content: string): string[] {
  if (type !== "INVOKE_SUBAGENT" && !content.slice(0, 200).includes(LAUNCH)) return [];
  return [...content.matchAll(QUOTED_ID)].flatMap(([, id]) => id ?? []);
}

/** What each transcript has launched, for as long as the file keeps its size. */
const launchedByPath = new Map<string, { readonly bytes: number; readonly ids: readonly string[] }>();

/** Steps are stamped in whole seconds, and a parent may write its last one just before its subagent's first. */
const CLOCK_SLACK_MS = 60_000;

/** The conversation in the folder `brain` that started this one, if any did. */
export function findParent(brain: string, conversation: string, startMs: number): string | undefined {
  const parent = listPathsOrEmpty(brain).find((folder) => {
    if (basename(folder) === conversation) return false;
    const logs = join(folder, ".system_generated", "logs");
    return listPathsOrEmpty(logs).some((path) => launchedSince(path, startMs - CLOCK_SLACK_MS).includes(conversation));
  });
  return parent && basename(parent);
}

function launchedSince(path: string, sinceMs: number): readonly string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || !path.endsWith(".jsonl") || stats.mtimeMs < sinceMs) return [];
  const known = launchedByPath.get(path);
  if (known?.bytes === stats.size) return known.ids;
  const ids = readDocumentOrEmpty(path)
    .split("\n")
    .filter((line) => line.includes("INVOKE_SUBAGENT") || line.includes(LAUNCH))
    .map(parseFields)
    .flatMap(({ type, content }) => listLaunched(type, text(content)));
  launchedByPath.set(path, { bytes: stats.size, ids });
  return ids;
}
