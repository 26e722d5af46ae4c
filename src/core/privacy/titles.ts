/** Many agents name a chat after a prompt, and nem stores no prompt. This is the one rule that tells such a title. */

import type { TextFeatures } from "../events.js";
import { extractPromptFeatures } from "./text-features.js";

/** Lengths count letters and digits. A shorter title, such as `issue 36`, can begin a prompt by chance. */
const SHORTEST_CUT_CHARS = 12;
/** A title this long is not in a prompt by chance, though a model that writes one borrows shorter stretches. */
const QUOTATION_CHARS = 32;

const ELLIPSIS = /(?:\.{3}|\u2026)$/;
/** What an agent adds to the title of a copy: `(fork #2)`, `(Branch)`. */
const COPY_SUFFIX = /(?:\s\([^()]{1,20}\))+$/;
/** What it puts before one: `Fork: `, `[Fork] `, `Copy of `. */
const COPY_PREFIX = /^(?:\w+:|\[[^\]]{1,20}\]|\w+ of) /;
/** The argument of these commands is a title that the person chose. */
const RENAME_COMMAND = /^\s*\/(?:rename|name|title)\s/;

/** Whether the title is one of these prompts: whole, cut short, or with a word of the agent's added. */
export function repeatsPrompt(title: string, prompts: readonly string[]): boolean {
  const bare = title.replace(COPY_SUFFIX, "");
  const letters = keepLetters(bare);
  const unlabelled = keepLetters(bare.replace(COPY_PREFIX, ""));
  const isCut = letters.length >= SHORTEST_CUT_CHARS || ELLIPSIS.test(bare);
  return prompts.some((prompt) => {
    if (RENAME_COMMAND.test(prompt)) return false;
    // A slash command's argument counts as a line of its own.
    const lines = prompt.trim().split(/\n|(?<=^\/[\w:-]+) /);
    const typed = keepLetters(prompt);
    if (letters === keepLetters(lines[0] ?? "") || isMostOf(typed, letters) || quotes(letters, typed)) return true;
    if (unlabelled.length >= SHORTEST_CUT_CHARS && typed.startsWith(unlabelled)) return true;
    return isCut && typed.includes(letters) && beginsAtLine(letters, lines);
  });
}

/** Agents fold white space and drop markup. They keep the letter case, which a model that writes a title does not. */
function keepLetters(passage: string): string {
  return passage.replace(/[^\p{L}\p{N}]+/gu, "");
}

function isMostOf(typed: string, title: string): boolean {
  if (typed === title) return true;
  return (
    typed.length >= SHORTEST_CUT_CHARS && title.length - typed.length < SHORTEST_CUT_CHARS && title.includes(typed)
  );
}

/** Whether a long title begins as the prompt does, or stands in it whole. */
function quotes(title: string, typed: string): boolean {
  if (title.length < QUOTATION_CHARS) return false;
  if (typed.startsWith(title.slice(0, QUOTATION_CHARS))) return true;
  return typed.includes(title) || typed.toLowerCase().startsWith(title.toLowerCase());
}

/** A host app may put lines of its own above what was typed. */
function beginsAtLine(title: string, lines: readonly string[]): boolean {
  let rest = "";
  for (const line of lines.toReversed()) {
    rest = keepLetters(line) + rest;
    if (rest.startsWith(title)) return true;
  }
  return false;
}

/** A model keeps its titles shorter than this. */
const LONGEST_WRITTEN_TITLE_CHARS = 60;

/**
 * The same question where the prompt's text has gone, from its length and its word buckets. Those keep neither order
 * nor letter case, so a title that only has the prompt's words must also look like a copy.
 */
export function resemblesPrompt(title: string, prompt: TextFeatures): boolean {
  const bare = title.replace(COPY_SUFFIX, "").replace(ELLIPSIS, "");
  const { chars, lead } = extractPromptFeatures(bare);
  // The last word may be cut in two.
  const { words = [] } = extractPromptFeatures(bare.replace(/\S+$/, ""));
  if (chars > prompt.chars || lead !== prompt.lead || !words.every((word) => prompt.words?.includes(word)))
    return false;
  const isWhole = prompt.chars - chars < (prompt.lines ?? 1);
  return isWhole || bare !== title || /^\p{Ll}/u.test(bare) || chars > LONGEST_WRITTEN_TITLE_CHARS;
}
