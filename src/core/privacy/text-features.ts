/** Reduces a prompt or a reply to what nem may store of it: its length, and hash buckets of its words. */

import type { ChatEvent, TextFeatures } from "../events.js";
import { flag } from "../fields.js";
import { hashBucket } from "../hash.js";

const WORD = /[\p{L}\p{N}]+/gu;
/** A quicker pattern than `WORD`, for text in which `NON_ASCII_LETTER` finds no match. */
const ASCII_WORD = /[a-z0-9]+/g;
const NON_ASCII_LETTER = /[\u00aa-\u1fff\u2c00-\ud7ff]/;
const QUESTION_MARK = /[?\uff1f]/;
const CLOSING_QUESTION = /[?\uff1f][\s*_"')]*$/;
const SLASH_COMMAND = /^\/[\w:-]+(?=\s|$)/;

/** How much of each end of a prompt is read. A long prompt is mostly pasted material, with the request at one end. */
const PROMPT_END_CHARS = 300;
/** How much of a reply's end is read. A reply's offer of what to do next is usually in its last sentence or two. */
const REPLY_END_CHARS = 160;

export function extractPromptFeatures(prompt: string): TextFeatures {
  const typed = prompt.trim();
  const isLong = typed.length > 2 * PROMPT_END_CHARS;
  const words = splitWords(isLong ? `${typed.slice(0, PROMPT_END_CHARS)} ${typed.slice(-PROMPT_END_CHARS)}` : typed);
  const lead = SLASH_COMMAND.exec(typed)?.[0] ?? words.slice(0, 3).join(" ");
  return {
    chars: typed.length,
    lines: typed.split("\n").length,
    asks: flag(CLOSING_QUESTION.test(typed.slice(-20))),
    words: hashWords(words),
    lead: hashBucket(lead),
  };
}

export function extractReplyFeatures(reply: string): TextFeatures {
  const ending = reply.slice(-REPLY_END_CHARS);
  return { chars: reply.length, asks: flag(QUESTION_MARK.test(ending)), words: hashWords(splitWords(ending)) };
}

function splitWords(passage: string): string[] {
  const lower = passage.toLowerCase();
  return lower.match(NON_ASCII_LETTER.test(lower) ? WORD : ASCII_WORD) ?? [];
}

/** The words' buckets, each once. They are sorted, so that the order of the words is gone. */
function hashWords(words: readonly string[]): number[] {
  const sorted = new Uint16Array(words.map(hashBucket)).sort();
  const buckets: number[] = [];
  for (const bucket of sorted) {
    if (bucket !== buckets.at(-1)) buckets.push(bucket);
  }
  return buckets;
}

/** The event without any hash bucket of a word, as it is stored with `store_words` off. */
export function withoutWords<Event extends ChatEvent>(event: Event): Event {
  if (event.kind === "call") return { ...event, program: undefined };
  if ("label" in event) return { ...event, label: undefined };
  if ("features" in event && event.features) {
    return { ...event, features: { ...event.features, words: undefined, lead: undefined } };
  }
  return event;
}

/** Whether the event holds something that `withoutWords` would take out. */
export function hasWords(event: ChatEvent): boolean {
  if (event.kind === "call") return event.program !== undefined;
  if ("label" in event) return event.label !== undefined;
  return "features" in event && event.features?.words !== undefined;
}
