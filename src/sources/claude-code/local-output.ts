/** Reads what the client prints when it handles a prompt by itself, without sending the prompt to the model. */

import type { EventData } from "../../core/events.js";
import { type Fields, findTagText, flag, parseFields, text } from "../../core/fields.js";
import { hashKey, hashRef } from "../../core/hash.js";
import { SKILL_CALL } from "../../core/turns/subagents.js";
import type { Thread } from "../reading/reading.js";

/**
 * The client's messages for a prompt that it rejected. The client still reports the run as a success, and saves no
 * record of the prompt.
 */
const REJECTION =
  /^(?:<local-command-stdout>)?(?:UserPromptSubmit operation blocked|Unknown (?:skill|slash command|command):|\/\S+ isn't available in this environment)/;

export function isRejection(output: string): boolean {
  return REJECTION.test(output);
}

/** Whether a message is a local command's standard output or standard error. */
export function isLocalOutput(message: string): boolean {
  return message.startsWith("<local-command-std");
}

export function createLocalEvent(output: string): EventData {
  const isError = output.trimStart().startsWith("<local-command-stderr>");
  return { kind: "local", failed: flag(isError || isRejection(output)) };
}

/** Reads a local command's output, which may say that a forked skill has gone to the background. */
export function readLocalOutput(output: string, key: number, atMs: number, thread: Thread): void {
  const { agentId } = parseFields(findTagText(output, "forked-skill-launch"));
  if (typeof agentId !== "string") {
    thread.add(key, atMs, createLocalEvent(output));
    return;
  }
  // A forked skill gets the events of a model that launches a subagent and then waits for it.
  const callRef = hashRef(`call ${agentId}`);
  thread.add(hashKey("call", key), atMs, SKILL_CALL, callRef);
  thread.add(hashKey("result", key), atMs, { kind: "result" }, callRef);
  thread.add(hashKey("task", key), atMs, { kind: "task-started", task: "subagent" }, hashRef(agentId));
  thread.add(key, atMs, { kind: "reply" });
}

/**
 * If a `system` record says that a headless run's prompt was rejected, adds a prompt and its failure. The transcript
 * would otherwise have no turn, and so no run to judge.
 */
export function readRejectedPrompt(record: Fields, key: number, atMs: number, thread: Thread): void {
  if (record.entrypoint !== "sdk-cli" || !isRejection(text(record.content))) return;
  thread.add(hashKey(`${key} prompt`), atMs, { kind: "prompt", command: true, headless: true });
  thread.add(hashKey(`${key} rejected`), atMs, { kind: "local", failed: true });
}
