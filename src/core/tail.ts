/** A long chat is cut before one of its latest turns. What is added to it then needs only the tail, and a note of the head. */

import type { Chat, Head, RawChat } from "./chat.js";
import type { ChatEvent } from "./events.js";
import { HOOK_THREAD, MAIN_THREAD } from "./events.js";
import { isHeadless, listSubagentLengthsMs, sumChatCostUsd } from "./runs/runs.js";
import { sum } from "./statistics.js";
import { MINUTE_MS } from "./time/durations.js";
import type { Interval } from "./time/intervals.js";
import { advanceChatSoFar, NEW_CHAT } from "./turns/chat-so-far.js";
import { findTurnRepository } from "./visits.js";

export type Tail = RawChat & { readonly head: Head };

/** A shorter head is as quickly read again. A tail that has grown by as much is cut anew. */
const EVENTS_WORTH_A_CUT = 2000;

/** The tail holds the turns that the forecaster has yet to learn for good. */
const TAIL = { turns: 5, ms: 15 * MINUTE_MS };

/** Null for a chat that is short, or whose runs are judged as a whole. */
export function cutTail(chat: Chat, intervals: readonly Interval[]): Tail | null {
  const { turns, main } = chat;
  if (chat.primaryThread !== MAIN_THREAD || countOf(chat) < EVENTS_WORTH_A_CUT || isHeadless(chat)) return null;
  const latestMs = (turns.at(-1)?.endedAtMs ?? 0) - TAIL.ms;
  const cut = turns.findLastIndex(
    ({ trigger, opener, startedAtMs }, index) =>
      index <= turns.length - TAIL.turns && startedAtMs <= latestMs && trigger === "prompt" && !opener.unattended,
  );
  const [first, third, headTurns] = [turns[cut], turns[cut + 2], turns.slice(0, cut)];
  if (!first || !third) return null;
  const opened = main.lastIndexOf(first.opener);
  const marked = main.findLastIndex(
    ({ kind, atMs }, index) => index < opened && kind === "begin" && atMs === first.startedAtMs,
  );
  const isAfter = ({ atMs }: ChatEvent): boolean => atMs >= first.startedAtMs;
  const [annotations, subagents] = [chat.annotations.filter(isAfter), [...chat.subagents]];
  // The latest start tells which terminal shows the chat.
  const started = chat.signals.findLast(({ says, terminals }) => says === "started" && terminals);
  const tail: RawChat = {
    ...chat,
    main: [...main.slice(marked < 0 ? opened : marked), ...annotations],
    signals: chat.signals.filter((signal) => signal === started || signal.atMs > (headTurns.at(-1)?.startedAtMs ?? 0)),
    written: chat.written.filter(isAfter),
    subagents: new Map(subagents.flatMap(([name, own]) => (own.some(isAfter) ? [[name, own.filter(isAfter)]] : []))),
  };
  if (countOf(chat) - countOf(tail) < EVENTS_WORTH_A_CUT) return null;
  const resumed = intervals.findIndex(({ turn, messages }) => turn >= cut && messages > 0);
  const branches = new Map<string | null, string>();
  for (const { opener } of headTurns)
    if (opener.branch) branches.set(findTurnRepository(opener.location, chat), opener.branch);
  const head: Head = {
    turns: cut,
    intervals: resumed,
    sessions: intervals[resumed]?.session ?? 0,
    guesses: chat.annotations.filter((event) => event.kind === "guess" && !isAfter(event)).length,
    subagentsMs: listSubagentLengthsMs({
      ...chat,
      tasks: chat.tasks.filter(({ turn }) => turn.startedAtMs < first.startedAtMs),
    }),
    firstMs: intervals[0]?.startMs ?? null,
    hookedMs: chat.signals.at(-1)?.atMs ?? null,
    costUsd: sumChatCostUsd(chat, []),
    branches: [...branches],
    version: headTurns.findLast(({ opener }) => opener.version)?.opener.version ?? null,
    soFar: headTurns.reduce(advanceChatSoFar, NEW_CHAT),
    closedAtMs: third.startedAtMs,
    tailEvents: countOf(tail),
  };
  return { ...tail, head };
}

/** Its events, by the name of their thread. */
export function listChatThreads({ main, signals, written, subagents }: RawChat): Map<string, readonly ChatEvent[]> {
  return new Map([[MAIN_THREAD, main], [HOOK_THREAD, [...signals, ...written]], ...subagents]);
}

export function isOutgrown(tail: Tail): boolean {
  return countOf(tail) - tail.head.tailEvents > EVENTS_WORTH_A_CUT;
}

/** By these an event would reach back past the cut: the key of a record that it repeats, or the ref of a task that it ends. */
export function collectHeadKeys(whole: Chat, tail: Tail): Uint32Array {
  const keysOf = (chat: RawChat): number[] =>
    [...listChatThreads(chat).values()].flatMap((own) => own.map(({ key }) => key));
  const later = new Set([
    ...keysOf(tail),
    ...tail.main.flatMap(({ kind, ref }) => (kind === "task-started" ? ref : [])),
  ]);
  const running = whole.tasks.flatMap(({ start, end }) => (end ? [] : start.ref));
  const marks = [...keysOf(whole), ...whole.annotations.map(({ key }) => key), ...running];
  return Uint32Array.from(marks.filter((mark) => !later.has(mark)));
}

/** Whether the head stays as it is when this is added to the chat. */
export function leavesHeadUnchanged({ kind, key, ref, atMs }: ChatEvent, head: Head, marks: Uint32Array): boolean {
  const isOfTask = kind === "task-started" || kind === "task-ended";
  return atMs >= head.closedAtMs && !marks.includes(key >>> 0) && !(isOfTask && marks.includes(ref));
}

function countOf({ main, signals, subagents }: RawChat): number {
  return main.length + signals.length + sum([...subagents.values()].map(({ length }) => length));
}
