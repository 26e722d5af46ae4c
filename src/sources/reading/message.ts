/** The short way to write a reader: say what each message of a chat is, and `Message` adds its events to the thread. */

import { type EventData, isSubagent, type Opening } from "../../core/events.js";
import { contentText, type Fields, fields, flag, name } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import { createCallEvent, isQuestionTool } from "../tools/calls.js";
import {
  detectGitIntent,
  findCommitsAndPrs,
  type GitIntent,
  rememberGitIntent,
  takeGitIntent,
} from "../tools/git-output.js";
import type { Thread } from "./reading.js";
import { defineState } from "./state.js";

export type ToolCall = { readonly id: unknown; readonly tool: unknown; readonly input: Fields };

type Reply = { readonly model?: unknown; readonly calls?: readonly ToolCall[]; readonly tokens?: unknown };

/** What must be remembered about each open call to read its result, by the call's ref. */
export type OpenCalls = {
  readonly questions: Set<number>;
  readonly gitIntents: Map<number, GitIntent>;
};

/** For a reader that has a whole turn or chat at hand, and so need not save its open calls. */
export function createOpenCalls(): OpenCalls {
  return { questions: new Set(), gitIntents: new Map() };
}

/** Gets a file's open calls, which are saved from one pass to the next. */
export const getOpenCalls = defineState("open-calls", createOpenCalls);

/** One message of a chat. All its events have its time. Its `id` must be the same in every copy of the message. */
export class Message {
  private addedEvents = 0;

  constructor(
    private readonly thread: Thread,
    private readonly openCalls: OpenCalls,
    private readonly id: string,
    private readonly atMs: number,
  ) {}

  /** `callId` is the agent's id for the call that the event belongs to. */
  add(data: EventData, callId?: unknown): void {
    const key = hashKey(`${this.id} ${data.kind}`, this.addedEvents++);
    this.thread.add(key, this.atMs, data, hashRef(callId));
  }

  /** A prompt. In a subagent's thread it is only a note, since no person typed it. */
  prompt(typed: string, opening: Opening = {}): void {
    this.thread.notePrompt(typed);
    if (isSubagent(this.thread.name)) this.add({ kind: "note" });
    else this.add({ kind: "prompt", features: extractPromptFeatures(typed), ...opening });
  }

  /** Text that the person typed while the agent worked. It starts no turn. */
  steer(typed: string): void {
    this.thread.notePrompt(typed);
    this.add({ kind: "note", typed: true });
  }

  /** A message that nobody typed and that set the agent to work, such as a timer's. */
  wake(content: string, opening: Opening = {}): void {
    this.thread.notePrompt(content);
    this.add({ kind: "wake", ...opening });
  }

  /** A whole reply of the model. With no calls, it is the turn's last. */
  reply(content: string, { model, calls = [], tokens }: Reply = {}): void {
    if (calls.length === 0) this.add({ kind: "reply", model: name(model), features: extractReplyFeatures(content) });
    for (const call of calls) this.call(call, model);
    this.thread.countTokens(tokens);
    this.addGuesses(content, model);
  }

  /** A part of a reply, after which the agent goes on. */
  partialReply(content: string, model: unknown): void {
    this.add({ kind: "reply", model: name(model), more: "thought" });
    this.addGuesses(content, model);
  }

  /** A call of a tool, or a question to the person. */
  call({ id, tool, input }: ToolCall, model: unknown): void {
    const toolName = name(tool) ?? "unknown";
    const ref = hashRef(id);
    if (isQuestionTool(toolName)) {
      this.openCalls.questions.add(ref);
      this.add({ kind: "question", tool: toolName, model: name(model) }, id);
      return;
    }
    rememberGitIntent(this.openCalls.gitIntents, ref, detectGitIntent(input));
    this.add(createCallEvent(toolName, input, name(model)), id);
  }

  /** The result of a call, or the person's answer to a question. */
  result(callId: unknown, output: string, failed?: unknown): void {
    const ref = hashRef(callId);
    const isAnswer = this.openCalls.questions.delete(ref);
    if (isAnswer) {
      this.add({ kind: "answer", features: extractPromptFeatures(output), failed: flag(failed) }, callId);
      return;
    }
    this.add({ kind: "result", failed: flag(failed) }, callId);
    const intent = takeGitIntent(this.openCalls.gitIntents, ref);
    for (const made of findCommitsAndPrs(output, intent)) this.add(made);
  }

  /** Adds the results among content blocks in the format of Anthropic's API. */
  results(blocks: readonly Fields[]): void {
    for (const block of blocks.filter(isToolResult)) {
      this.result(block.tool_use_id, contentText(block.content), block.is_error);
    }
  }

  private addGuesses(content: string, model: unknown): void {
    for (const guess of parseReplyGuess(content, name(model))) this.add(guess);
  }
}

/** Lists the calls among content blocks in the format of Anthropic's API. */
export function listToolCalls(blocks: readonly Fields[]): ToolCall[] {
  const calls = blocks.filter(({ type }) => type === "tool_use");
  return calls.map((block) => ({ id: block.id, tool: block.name, input: fields(block.input) }));
}

/** Whether a content block in the format of Anthropic's API is a call's result. */
export function isToolResult(block: Fields): boolean {
  return block.type === "tool_result";
}
