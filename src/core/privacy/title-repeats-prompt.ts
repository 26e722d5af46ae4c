/**
 * Many agents name a chat after a prompt, and nem stores no prompt. This file tells whether a title copies a prompt.
 */

import type { TextFeatures } from "../events.js";
import { extractPromptFeatures } from "./text-features.js";

/**
 * A title needs at least this many letters and digits to count as a truncated prompt. A shorter one, such as
 * `issue 36`, can match the start of a prompt by chance.
 */
const SHORTEST_CUT_CHARS = 12;
/**
 * If a title with at least this many letters and digits appears in a prompt, it was copied. A model that writes its own
 * title borrows only shorter phrases.
 */
const QUOTATION_CHARS = 32;
/** A title that a model wrote is assumed to be no longer than this, so a longer one looks like a copy. */
const LONGEST_WRITTEN_TITLE_CHARS = 60;

const ELLIPSIS = /(?:\.{3}|\u2026)$/;
/** What an agent puts after the title of a copied chat: `(fork #2)`, `(Branch)`. */
const COPY_SUFFIX = /(?:\s\([^()]{1,20}\))+$/;
/** What an agent puts before the title of a copied chat: `Fork: `, `[Fork] `, `Copy of `. */
const COPY_PREFIX = /^(?:\w+:|\[[^\]]{1,20}\]|\w+ of) /;
/** A command whose argument is a title that the person chose, which may be stored. */
const RENAME_COMMAND = /^\s*\/(?:rename|name|title)\s/;

/** Whether the title is one of the prompts: whole, cut short, or with a word of the agent's added. */
export function repeatsPrompt(title: string, prompts: readonly string[]): boolean {
  const bareTitle = title.replace(COPY_SUFFIX, "");
  const titleLetters = keepLetters(bareTitle);
  const unprefixedLetters = keepLetters(bareTitle.replace(COPY_PREFIX, ""));
  const mayBeCut = titleLetters.length >= SHORTEST_CUT_CHARS || ELLIPSIS.test(bareTitle);
  return prompts.some((prompt) => {
    if (RENAME_COMMAND.test(prompt)) return false;
    // A slash command's argument counts as a line of its own.
    const lines = prompt.trim().split(/\n|(?<=^\/[\w:-]+) /);
    const promptLetters = keepLetters(prompt);
    if (titleLetters === keepLetters(lines[0] ?? "")) return true;
    if (holdsWholePrompt(titleLetters, promptLetters) || quotesPrompt(titleLetters, promptLetters)) return true;
    if (unprefixedLetters.length >= SHORTEST_CUT_CHARS && promptLetters.startsWith(unprefixedLetters)) return true;
    return mayBeCut && promptLetters.includes(titleLetters) && beginsAtLine(titleLetters, lines);
  });
}

/**
 * Only letters and digits are compared, since agents fold white space and drop markup. Letter case is kept: a copy
 * preserves it, and a model that writes its own title does not.
 */
function keepLetters(passage: string): string {
  return passage.replace(/[^\p{L}\p{N}]+/gu, "");
}

/** Whether the title is the whole prompt, with at most a short word added. */
function holdsWholePrompt(title: string, prompt: string): boolean {
  if (prompt === title) return true;
  const addedChars = title.length - prompt.length;
  return prompt.length >= SHORTEST_CUT_CHARS && addedChars < SHORTEST_CUT_CHARS && title.includes(prompt);
}

/** Whether a long title begins as the prompt does, or appears in full anywhere in the prompt. */
function quotesPrompt(title: string, prompt: string): boolean {
  if (title.length < QUOTATION_CHARS) return false;
  if (prompt.startsWith(title.slice(0, QUOTATION_CHARS))) return true;
  return prompt.includes(title) || prompt.toLowerCase().startsWith(title.toLowerCase());
}

/** Whether the title starts at any line of the prompt, since a host app may put its own lines above what was typed. */
function beginsAtLine(title: string, lines: readonly string[]): boolean {
  let rest = "";
  for (const line of lines.toReversed()) {
    rest = keepLetters(line) + rest;
    if (rest.startsWith(title)) return true;
  }
  return false;
}

/**
 * Like `repeatsPrompt`, but for a prompt of which only the length and the word buckets are left. Buckets keep neither
 * order nor letter case, so sharing the prompt's words is not enough: the title must also look like a copy.
 */
export function resemblesPrompt(title: string, prompt: TextFeatures): boolean {
  const bareTitle = title.replace(COPY_SUFFIX, "").replace(ELLIPSIS, "");
  const { chars, lead } = extractPromptFeatures(bareTitle);
  if (chars > prompt.chars || lead !== prompt.lead) return false;
  // The title's last word is left out, since it may have been cut in two.
  const { words = [] } = extractPromptFeatures(bareTitle.replace(/\S+$/, ""));
  if (!words.every((word) => prompt.words?.includes(word))) return false;

  const isWholePrompt = prompt.chars - chars < (prompt.lines ?? 1);
  const isMarkedAsCopy = bareTitle !== title;
  const startsInLowerCase = /^\p{Ll}/u.test(bareTitle);
  return isWholePrompt || isMarkedAsCopy || startsInLowerCase || chars > LONGEST_WRITTEN_TITLE_CHARS;
}
