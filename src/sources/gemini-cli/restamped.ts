/** Gemini CLI writes its history again when it compresses or restores it, with new ids and the present time. */

import { amount, contentText, type Fields, text, time } from "../../core/fields.js";
import type { Memory, Thread } from "../reading/reading.js";

/** No model answers this fast. */
const AT_ONCE_MS = 10;
/** The messages of one rewrite follow each other more closely than this, even on a slow disk. */
const LONGEST_COPY_GAP_MS = 1000;

/** What the client says in the model's name to close a dead or interrupted turn, just before the next prompt. */
const CLOSING_REPLY = "[The previous response was interrupted";

/** In a list that replaces the history, the copies show as replies that took no time. */
export function withoutRestamped(messages: readonly Fields[]): Fields[] {
  const burstsMs = messages.flatMap(({ type, timestamp }, index) => {
    const before = messages[index - 1];
    const isInstant =
      type === "gemini" && before?.type === "user" && Math.abs(time(timestamp) - time(before.timestamp)) < AT_ONCE_MS;
    return isInstant ? time(timestamp) : [];
  });
  const distinctMs = [...new Set(burstsMs)];
  return messages.filter(({ timestamp }) => !distinctMs.some((atMs) => Math.abs(time(timestamp) - atMs) < AT_ONCE_MS));
}

/**
 * Whether a message that was appended by itself is no part of the conversation. A rewrite begins with a summary, a
 * second context or a reply that no model wrote, and lasts until `endRewrite`.
 */
export function skipRestamped(message: Fields, thread: Thread, memory: Memory): boolean {
  const atMs = time(message.timestamp);
  const said = contentText(message.content);
  const isInRewrite = Math.abs(atMs - (amount(memory.restampedAtMs) ?? 0)) < LONGEST_COPY_GAP_MS && atMs > 0;
  if (message.type === "user") {
    if (!isInRewrite && !beginsRewrite(message, said, memory)) return false;
  } else if (message.type !== "gemini") return false;
  else if (!isMadeUp(message)) {
    endRewrite(memory);
    return false;
  } else if (!isInRewrite) {
    if (said.startsWith(CLOSING_REPLY)) return true;
    takeBackPrompt(thread, atMs);
  }
  memory.restampedAtMs = atMs;
  return true;
}

/** The prompt that made the client compress follows at once, so only the change that drops the old messages parts them. */
export function endRewrite(memory: Memory): void {
  memory.restampedAtMs = undefined;
}

function beginsRewrite({ id }: Fields, said: string, memory: Memory): boolean {
  if (!said.startsWith("<session_context>")) return /^(?:```\w*\s*)?<(?:state_snapshot|scratchpad)>/.test(said);
  memory.contextId ??= text(id);
  return memory.contextId !== text(id);
}

/** A model's reply names the model, and its content is a string. */
function isMadeUp({ model, content, toolCalls }: Fields): boolean {
  return model === undefined && toolCalls === undefined && Array.isArray(content);
}

/** A rewrite that begins with an ordinary message shows itself only by the reply to it. */
function takeBackPrompt({ events }: Thread, repliedAtMs: number): void {
  const last = events.at(-1);
  if (last?.data.kind === "prompt" && Math.abs(repliedAtMs - last.atMs) < LONGEST_COPY_GAP_MS) events.pop();
}
