/** What the client prints when it handles a prompt by itself, and the model never sees it. */

import type { EventData } from "../../core/events.js";
import { type Fields, flag, text } from "../../core/fields.js";
import { keyOf } from "../../core/hash.js";
import type { Thread } from "../reading/reading.js";

/** The client's words for a prompt that it turned away. It reports each as a success, and saves no record of the prompt. */
const REJECTION =
  /^(?:<local-command-stdout>)?(?:UserPromptSubmit operation blocked|Unknown (?:skill|slash command|command):|\/\S+ isn't available in this environment)/;

export function isRejection(output: string): boolean {
  return REJECTION.test(output);
}

export function localOutputEvent(output: string): EventData {
  const hasFailed = output.trimStart().startsWith("<local-command-stderr>") || isRejection(output);
  return { kind: "local", failed: flag(hasFailed) };
}

/** Reads a `system` record of a headless run whose prompt was turned away, which would otherwise leave no run to judge. */
export function readRejectedPrompt(record: Fields, key: number, atMs: number, thread: Thread): void {
  if (record.entrypoint !== "sdk-cli" || !isRejection(text(record.content))) return;
  thread.add(keyOf(`${key} prompt`), atMs, { kind: "prompt", command: true, headless: true });
  thread.add(keyOf(`${key} rejected`), atMs, { kind: "local", failed: true });
}
