/** When an agent changes its format, its turns vanish and nothing else looks wrong. This notices, for every format. */

import { type ChatEvent, isModelOutput, isSubagent, LOG_THREAD, type SourceEvent } from "../../core/events.js";
import { type Fields, parseJson } from "../../core/fields.js";
import { orderForTurns } from "../../core/thread-traits.js";
import { buildTurns } from "../../core/turns/build.js";
import type { Thread } from "./reading.js";

export const DRIFT_WARNING =
  "it holds a conversation that gives no turn. Its prompts or its times are missing, or its format has changed";

/** A chat's first turn nearly always begins within this many events, so a long chat need not be built whole. */
const OPENING_EVENTS = 8;

const SPEAKER_FIELD = "role|sender|author|speaker";
const MODEL_NAME = "assistant|ai|bot|model|agent|reply|response";
/** Settings have types too, such as `model` and `agent`, so a type must be plainer than a speaker. */
const REPLY_TYPE =
  "assistant|ai|gemini|(?:assistant|model|planner)[._-]?(?:message|reply|response|output)|completion_result|tool_?(?:use|call|request)";
const ENDING_FIELD = "stop_?reason|finish(?:_?reason)?";
const COUNT_FIELD = "output(?:_?tokens)?|tokensOut|candidatesTokenCount|totalElapsed";

/**
 * What a reply looks like in any agent's JSON: the model as its speaker, a call, a reason for stopping, or a count of output.
 * Cursor numbers its speakers. JSON that is quoted in a prompt has its quotes escaped, and does not match.
 */
const REPLY_MARK = new RegExp(
  [
    String.raw`"(?:${SPEAKER_FIELD})":\s*"(?:${MODEL_NAME})"`,
    String.raw`"(?:type|kind|say)":\s*"(?:${REPLY_TYPE})"`,
    String.raw`"(?:type|kind)":\s*"(?:${MODEL_NAME})",\s*"(?:content|message|parts|text)"`,
    String.raw`"(?:${ENDING_FIELD})":\s*"\w`,
    String.raw`"(?:${COUNT_FIELD})":\s*[1-9]`,
    String.raw`"bubbleId":"[^"]*","type":2\b`,
  ].join("|"),
  "i",
);

export function mentionsReply(json: string): boolean {
  return REPLY_MARK.test(json);
}

/** The same for a database's row, whose columns may hold JSON. */
export function rowMentionsReply(row: Fields): boolean {
  const values = Object.values(row).map((value) => (typeof value === "string" ? parseJson(value) : undefined));
  return mentionsReply(JSON.stringify([row, values]));
}

/** Whether these threads give what a good file of their kind does: a turn, a subagent's work, or a run's log. */
export function givesWork(threads: readonly Thread[]): boolean {
  const own = threads.filter(({ name }) => !isSubagent(name));
  if (own.some((thread) => (thread.name === LOG_THREAD ? thread.events.length > 0 : givesTurn(thread)))) return true;
  return !own.some(hasModelOutput) && threads.some(({ name, events }) => isSubagent(name) && events.length > 0);
}

/** For threads that give no work: whether they should have. `hasReplyRecord` looks at the records themselves. */
export function holdsConversation(threads: readonly Thread[], hasReplyRecord: () => boolean): boolean {
  if (threads.some(hasModelOutput)) return true;
  return !threads.some(explainsReplies) && hasReplyRecord();
}

/** A fork holds copies of replies, and one that was stopped before its first word leaves a record too. */
function explainsReplies({ hasUncountedReplies, metadata, events }: Thread): boolean {
  return hasUncountedReplies || metadata.fork === true || events.some(({ data }) => data.kind === "interrupt");
}

/** A turn that only the agent's own mark opened shows that its prompt was not recognised. */
function givesTurn(thread: Thread): boolean {
  const hasTurn = (events: readonly SourceEvent[]): boolean =>
    buildTurns(events.map(flatten)).turns.some(({ opener }) => opener.kind !== "begin");
  const events = orderForTurns(thread.name, thread.allEvents());
  return hasTurn(events.slice(0, OPENING_EVENTS)) || hasTurn(events);
}

function hasModelOutput(thread: Thread): boolean {
  return thread.allEvents().some((event) => isModelOutput(flatten(event)));
}

function flatten(event: SourceEvent): ChatEvent {
  return Object.assign({}, event, event.data);
}
