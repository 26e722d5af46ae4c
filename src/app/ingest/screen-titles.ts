/** Every title from a source is screened here, and is stored only if the user chose it or it repeats no prompt. */

import { stripVTControlCharacters } from "node:util";
import { isSubagent } from "../../core/events.js";
import { hashKey } from "../../core/hash.js";
import { repeatsPrompt } from "../../core/privacy/title-repeats-prompt.js";
import type { Thread } from "../../sources/reading/reading.js";

/**
 * What is remembered of a file's titles between passes. It is needed because a later pass sees only the newly appended
 * prompts.
 */
export type TitleState = {
  /** For the hash of each title that has been screened, whether the title was refused. */
  readonly titleVerdicts: Map<number, boolean>;
  /** Whether the user, and not the agent, chose the file's latest title. */
  isTitleChosen: boolean;
};

const LONGEST_TITLE = 200;

/** The thread's title, or null if it repeats a prompt or there is no prompt to compare it with. Records the verdict. */
export function screenTitle(thread: Thread, { titleVerdicts }: TitleState): string | null {
  const title = cleanTitle(thread);
  if (title === null || thread.metadata.isTitleChosen) return title;
  const titleKey = hashKey(title);
  const isUnverifiable = thread.prompts.length === 0;
  const wasRefused = titleVerdicts.get(titleKey) ?? isUnverifiable;
  const isRefused = wasRefused || repeatsPrompt(title, thread.prompts);
  titleVerdicts.set(titleKey, isRefused);
  return isRefused ? null : title;
}

/**
 * The prompts that the store's title for a thread must not repeat: none, if the person chose that title. It notes in
 * `state` who chose it, since a later pass may see new prompts and no title.
 */
export function listPrompts(thread: Thread, state: TitleState): readonly string[] {
  if (isSubagent(thread.name)) return [];
  if (thread.metadata.title !== undefined) state.isTitleChosen = thread.metadata.isTitleChosen ?? false;
  return state.isTitleChosen ? [] : thread.prompts;
}

/**
 * Whether the thread has a title that no earlier pass has screened. Such a title may repeat a prompt from before the
 * cursor.
 */
export function hasUnscreenedTitle(thread: Thread, { titleVerdicts }: TitleState): boolean {
  const title = cleanTitle(thread);
  return title !== null && !thread.metadata.isTitleChosen && !titleVerdicts.has(hashKey(title));
}

/** The thread's title as one plain line. A subagent gets none: its title is shown nowhere, and is often its task. */
function cleanTitle({ name, metadata }: Thread): string | null {
  if (metadata.title === undefined || isSubagent(name)) return null;
  const oneLine = stripVTControlCharacters(metadata.title).replace(/[\s\0]+/g, " ");
  return oneLine.trim().slice(0, LONGEST_TITLE) || null;
}
