/**
 * Detects drift: an agent has changed its format, so that nem silently finds no turns in its files. A file has drifted
 * if it holds a conversation (`holdsConversation`) but the reader got nothing to count from it (`givesWork`).
 */

import { type ChatEvent, isModelOutput, isSubagent, LOG_THREAD, type SourceEvent } from "../../core/events.js";
import { type Fields, parseJson } from "../../core/fields.js";
import { orderForTurns } from "../../core/thread-traits.js";
import { draftTurns } from "../../core/turns/drafts.js";
import type { Thread } from "./reading.js";

export const DRIFT_WARNING =
  "it holds a conversation that gives no turn. Its prompts or its times are missing, or its format has changed";

/** Whether a file's threads have what a correctly read file would: a turn, a run's log, or a subagent's events. */
export function givesWork(threads: readonly Thread[]): boolean {
  const ownThreads = threads.filter(({ name }) => !isSubagent(name));
  if (ownThreads.some(givesTurnOrLog)) return true;
  // A subagent's work must not hide that the main thread's replies gave no turn.
  if (ownThreads.some(hasModelOutput)) return false;
  return threads.some(({ name, events }) => isSubagent(name) && events.length > 0);
}

/**
 * For threads in which `givesWork` found nothing: whether the file holds a model's reply, and so should have given a
 * turn. `hasReplyRecord` searches the file's raw records, in case the reader recognised no reply at all.
 */
export function holdsConversation(threads: readonly Thread[], hasReplyRecord: () => boolean): boolean {
  if (threads.some(hasModelOutput)) return true;
  return !threads.some(mayHoldUncountedReplies) && hasReplyRecord();
}

/**
 * Whether the raw records may hold replies that rightly gave no event. A fork holds copies of replies, and a reply that
 * was interrupted before its first word leaves a record too.
 */
function mayHoldUncountedReplies({ hasUncountedReplies, metadata, events }: Thread): boolean {
  return hasUncountedReplies || metadata.fork === true || events.some(({ data }) => data.kind === "interrupt");
}

/**
 * A chat's first turn nearly always begins within a few events. So many are tried first, to avoid building all the turns
 * of a long chat.
 */
const OPENING_EVENTS = [8, 64, Infinity];

function givesTurnOrLog(thread: Thread): boolean {
  if (thread.name === LOG_THREAD) return thread.events.length > 0;
  const events = orderForTurns(thread.name, thread.allEvents());
  return OPENING_EVENTS.some((count) => hasRecognisedTurn(events.slice(0, count)));
}

/** A turn that only the agent's own `begin` mark opened does not count: its prompt was not recognised. */
function hasRecognisedTurn(events: readonly SourceEvent[]): boolean {
  const { turns } = draftTurns(events.map(toChatEvent));
  return turns.some(({ opener }) => opener.kind !== "begin");
}

function hasModelOutput(thread: Thread): boolean {
  return thread.allEvents().some((event) => isModelOutput(toChatEvent(event)));
}

function toChatEvent({ key, atMs, ref, tokens, data }: SourceEvent): ChatEvent {
  return { key, atMs, ref, tokens, ...data };
}

const SPEAKER_FIELD = "role|sender|author|speaker";
const MODEL_NAME = "assistant|ai|bot|model|agent|reply|response";
/**
 * Types that can only be a reply's. `model` and `agent` are left out, since records of settings have those types too.
 */
const REPLY_TYPE =
  "assistant|ai|gemini|(?:assistant|model|planner)[._-]?(?:message|reply|response|output)|completion_result|tool_?(?:use|call|request)";
const STOP_REASON_FIELD = "stop_?reason|finish(?:_?reason)?";
const OUTPUT_COUNT_FIELD = "output(?:_?tokens)?|tokensOut|candidatesTokenCount|totalElapsed";

/**
 * What a reply looks like in any agent's JSON: the model as its speaker, a call, a reason for stopping, or a count of
 * output. JSON that is quoted in a prompt has its quotes escaped, and does not match.
 */
const SIGN_OF_REPLY = new RegExp(
  [
    String.raw`"(?:${SPEAKER_FIELD})":\s*"(?:${MODEL_NAME})"`,
    String.raw`"(?:type|kind|say)":\s*"(?:${REPLY_TYPE})"`,
    String.raw`"(?:type|kind)":\s*"(?:${MODEL_NAME})",\s*"(?:content|message|parts|text)"`,
    String.raw`"(?:${STOP_REASON_FIELD})":\s*"\w`,
    String.raw`"(?:${OUTPUT_COUNT_FIELD})":\s*[1-9]`,
    // Cursor numbers its speakers, and 2 is the model.
    String.raw`"bubbleId":"[^"]*","type":2\b`,
  ].join("|"),
  "i",
);

/** Whether a text of JSON looks like a model's reply, in whatever format. */
export function mentionsReply(json: string): boolean {
  return SIGN_OF_REPLY.test(json);
}

/** Whether a database's row looks like a model's reply. Its columns may hold JSON. */
export function rowMentionsReply(row: Fields): boolean {
  const parsedColumns = Object.values(row).map((value) => (typeof value === "string" ? parseJson(value) : undefined));
  return mentionsReply(JSON.stringify([row, parsedColumns]));
}
