/** Every title that a source gives passes through here, and is stored only once it is known to be no prompt. */

import { stripVTControlCharacters } from "node:util";
import { isSubagent } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { repeatsPrompt } from "../../core/privacy/titles.js";
import type { Memory, Thread } from "../../sources/reading/reading.js";

const LONGEST_TITLE = 200;

/**
 * The thread's title, unless it repeats a prompt or there is no prompt to compare it with. The verdict is remembered
 * under the title's hash, since a later pass over the file has only the later prompts.
 */
export function screenTitle(thread: Thread, memory: Memory): string | null {
  const title = cleanTitle(thread);
  if (title === null || thread.metadata.isTitleChosen) return title;
  const verdict = verdictName(title);
  const wasRefused = memory[verdict] ?? thread.prompts.length === 0;
  memory[verdict] = wasRefused || repeatsPrompt(title, thread.prompts);
  return memory[verdict] ? null : title;
}

/** The prompts that the store's title for this thread must not repeat: none, if the person chose that title. */
export function listPrompts(thread: Thread, memory: Memory): readonly string[] {
  if (isSubagent(thread.name)) return [];
  if (thread.metadata.title !== undefined) memory.isTitleChosen = thread.metadata.isTitleChosen;
  return memory.isTitleChosen ? [] : thread.prompts;
}

/** Whether the thread has a title that no pass has compared with the prompts before this pass's start. */
export function hasUnscreenedTitle(thread: Thread, memory: Memory): boolean {
  const title = cleanTitle(thread);
  return title !== null && !thread.metadata.isTitleChosen && memory[verdictName(title)] === undefined;
}

function verdictName(title: string): string {
  return `refused title ${hashKey(title)}`;
}

/** A subagent's title is shown nowhere, and is often its task. */
function cleanTitle({ name, metadata }: Thread): string | null {
  if (metadata.title === undefined || isSubagent(name)) return null;
  const oneLine = stripVTControlCharacters(metadata.title).replace(/[\s\0]+/g, " ");
  return oneLine.trim().slice(0, LONGEST_TITLE) || null;
}
