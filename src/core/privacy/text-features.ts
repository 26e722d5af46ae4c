import type { ChatEvent, TextFeatures } from "../events.js";
import { flag } from "../fields.js";
import { hashBucket } from "../hash.js";

const WORD = /[\p{L}\p{N}]+/gu;
const ASCII_WORD = /[a-z0-9]+/g;
const CLOSING_QUESTION = /[?\uff1f][\s*_"')]*$/;

/** A long prompt is mostly pasted material, and what it asks for stands at its ends. */
const PROMPT_END_CHARS = 300;
/** What a reply offers to do next stands in its last sentence or two. */
const REPLY_END_CHARS = 160;

export function extractPromptFeatures(prompt: string): TextFeatures {
  const typed = prompt.trim();
  const isLong = typed.length > 2 * PROMPT_END_CHARS;
  const words = wordsOf(isLong ? `${typed.slice(0, PROMPT_END_CHARS)} ${typed.slice(-PROMPT_END_CHARS)}` : typed);
  const lead = /^\/[\w:-]+(?=\s|$)/.exec(typed)?.[0] ?? words.slice(0, 3).join(" ");
  return {
    chars: typed.length,
    lines: typed.split("\n").length,
    asks: flag(CLOSING_QUESTION.test(typed.slice(-20))),
    words: bucketsOf(words),
    lead: hashBucket(lead),
  };
}

export function extractReplyFeatures(reply: string): TextFeatures {
  const ending = reply.slice(-REPLY_END_CHARS);
  return { chars: reply.length, asks: flag(/[?\uff1f]/.test(ending)), words: bucketsOf(wordsOf(ending)) };
}

function wordsOf(passage: string): string[] {
  const lower = passage.toLowerCase();
  return lower.match(/[\u00aa-\u1fff\u2c00-\ud7ff]/.test(lower) ? WORD : ASCII_WORD) ?? [];
}

/** Sorted by bucket, so that the order of the words is gone. */
function bucketsOf(words: readonly string[]): number[] {
  const sorted = new Uint16Array(words.map(hashBucket)).sort();
  const buckets: number[] = [];
  for (const bucket of sorted) if (bucket !== buckets.at(-1)) buckets.push(bucket);
  return buckets;
}

export function withoutWords<Event extends ChatEvent>(event: Event): Event {
  if (event.kind === "call") return { ...event, program: undefined };
  if ("label" in event) return { ...event, label: undefined };
  return "features" in event && event.features
    ? { ...event, features: { ...event.features, words: undefined, lead: undefined } }
    : event;
}

export function hasWords(event: ChatEvent): boolean {
  if (event.kind === "call") return event.program !== undefined;
  return "label" in event ? event.label !== undefined : "features" in event && event.features?.words !== undefined;
}
