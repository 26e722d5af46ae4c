/**
 * Every step is stamped at its start, in whole seconds. So the time that a turn's last reply takes is not recorded,
 * and a call begins not with the model's step that makes it, but with the step that holds its result.
 */

import type { EventData } from "../../core/events.js";
import { amount, type Fields, fields, flag, name, parseJson, records, findTagText, text, time } from "../../core/fields.js";
import { parseReplyGuess } from "../../core/guesses.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/text-features.js";
import { MAIN_THREAD } from "../../core/threads.js";
import { findCommitsAndPrs, detectGitIntent } from "../git-output.js";
import type { Reading, Thread } from "../reading/reading.js";
import { wholeFile } from "../reading/whole-file.js";
import type { Format } from "../source.js";
import { createCallEvent } from "../tools.js";
import { findParent, listLaunched } from "./subagents.js";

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
    for (const made of findCommitsAndPrs(content.replace(/^\t+/gm, ""), detectGitIntent(call?.input ?? {}))) add(made, 0, endMs);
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
