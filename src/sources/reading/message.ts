import type { EventData, Opening } from "../../core/events.js";
import { isSubagent } from "../../core/events.js";
import { contentText, type Fields, fields, flag, name } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { extractPromptFeatures, extractReplyFeatures } from "../../core/privacy/text-features.js";
import { parseReplyGuess } from "../../core/turns/guesses.js";
import { createCallEvent, isQuestionTool } from "../tools/calls.js";
import { detectGitIntent, findCommitsAndPrs, seek, stopSeeking } from "../tools/git-output.js";
import type { Memory, Thread } from "./reading.js";

export type ToolCall = { readonly id: unknown; readonly tool: unknown; readonly input: Fields };

type Reply = { readonly model?: unknown; readonly calls?: readonly ToolCall[]; readonly tokens?: unknown };

/** One message of a chat, which gives events at one time. Its `id` is the same in every copy of it. */
export class Message {
  private added = 0;

  constructor(
    private readonly thread: Thread,
    private readonly memory: Memory,
    private readonly id: string,
    private readonly atMs: number,
  ) {}

  /** `pairId` is the agent's id for the call that the event belongs to. */
  add(data: EventData, pairId?: unknown): void {
    this.thread.add(hashKey(`${this.id} ${data.kind}`, this.added++), this.atMs, data, hashRef(pairId));
  }

  /** What a subagent is told is no person's prompt. */
  prompt(typed: string, opening: Opening = {}): void {
    this.thread.notePrompt(typed);
    this.add(
      isSubagent(this.thread.name)
        ? { kind: "note" }
        : { kind: "prompt", features: extractPromptFeatures(typed), ...opening },
    );
  }

  /** What the person typed while the agent worked. */
  steer(typed: string): void {
    this.thread.notePrompt(typed);
    this.add({ kind: "note", typed: true });
  }

  /** What set the agent to work, and nobody typed. */
  wake(said: string, opening: Opening = {}): void {
    this.thread.notePrompt(said);
    this.add({ kind: "wake", ...opening });
  }

  /** A whole reply of the model. With no calls, it is the turn's last. */
  reply(said: string, { model, calls = [], tokens }: Reply = {}): void {
    if (calls.length === 0) this.add({ kind: "reply", model: name(model), features: extractReplyFeatures(said) });
    for (const call of calls) this.call(call, model);
    this.thread.countTokens(tokens);
    this.guesses(said, model);
  }

  /** A piece of a reply, after which the agent goes on. */
  piece(said: string, model: unknown): void {
    this.add({ kind: "reply", model: name(model), more: "thought" });
    this.guesses(said, model);
  }

  call({ id, tool, input }: ToolCall, model: unknown): void {
    const [named, ref] = [name(tool) ?? "unknown", hashRef(id)];
    if (isQuestionTool(named)) {
      this.memory[`question ${ref}`] = true;
      this.add({ kind: "question", tool: named, model: name(model) }, id);
      return;
    }
    seek(this.memory, ref, detectGitIntent(input));
    this.add(createCallEvent(named, input, name(model)), id);
  }

  /** The result of a call, or the person's answer to a question. */
  result(id: unknown, output: string, failed?: unknown): void {
    const ref = hashRef(id);
    if (this.memory[`question ${ref}`]) {
      delete this.memory[`question ${ref}`];
      this.add({ kind: "answer", features: extractPromptFeatures(output), failed: flag(failed) }, id);
      return;
    }
    this.add({ kind: "result", failed: flag(failed) }, id);
    for (const made of findCommitsAndPrs(output, stopSeeking(this.memory, ref))) this.add(made);
  }

  /** Takes the results among blocks of Anthropic's shape. False if there are none. */
  results(blocks: readonly Fields[]): boolean {
    const results = blocks.filter(({ type }) => type === "tool_result");
    for (const block of results) this.result(block.tool_use_id, contentText(block.content), block.is_error);
    return results.length > 0;
  }

  private guesses(said: string, model: unknown): void {
    for (const guess of parseReplyGuess(said, name(model))) this.add(guess);
  }
}

/** The calls among blocks of Anthropic's shape. */
export function listToolCalls(blocks: readonly Fields[]): ToolCall[] {
  return blocks.flatMap(({ type, id, name, input }) =>
    type === "tool_use" ? { id, tool: name, input: fields(input) } : [],
  );
}
