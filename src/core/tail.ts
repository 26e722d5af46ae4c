/**
 * A long chat is cut before one of its latest turns, into a summary of the earlier turns (the head) and the later
 * events (the tail). Adding to the chat then needs only those two, and not every event.
 */

import type { Chat, Head, RawChat } from "./chat.js";
import type { ChatEvent } from "./events.js";
import { HOOK_THREAD, MAIN_THREAD } from "./events.js";
import { isHeadless, listSubagentLengthsMs, sumChatCostUsd } from "./runs/runs.js";
import { sum } from "./statistics.js";
import { MINUTE_MS } from "./time/durations.js";
import type { Interval } from "./time/intervals.js";
import { advanceChatSoFar, NEW_CHAT } from "./turns/chat-so-far.js";
import type { Turn } from "./turns/turn.js";
import { findTurnRepository } from "./visits.js";

export type Tail = RawChat & { readonly head: Head };

/**
 * A chat is cut only if the head would have at least this many events, since fewer are as quick to read again as to
 * summarise. A tail that has grown by more than this is cut again.
 */
const EVENTS_WORTH_A_CUT = 2000;

/** The minimum size of a tail. It covers the recent turns that the forecaster has not yet learned permanently. */
const SHORTEST_TAIL = { turns: 5, ms: 15 * MINUTE_MS };

/** Cuts a long chat. Null for a short chat, and for a headless one, whose runs are judged as a whole. */
export function cutTail(chat: Chat, intervals: readonly Interval[]): Tail | null {
  if (chat.primaryThread !== MAIN_THREAD || countEvents(chat) < EVENTS_WORTH_A_CUT || isHeadless(chat)) return null;
  const cut = findCut(chat.turns);
  const firstTailTurn = chat.turns[cut];
  const thirdTailTurn = chat.turns[cut + 2];
  if (!firstTailTurn || !thirdTailTurn) return null;

  const headTurns = chat.turns.slice(0, cut);
  const tail = keepEventsFrom(chat, firstTailTurn, headTurns.at(-1));
  if (countEvents(chat) - countEvents(tail) < EVENTS_WORTH_A_CUT) return null;

  const cutMs = firstTailTurn.startedAtMs;
  const firstTailInterval = intervals.findIndex(({ turn, messages }) => turn >= cut && messages > 0);
  const headTasks = chat.tasks.filter(({ turn }) => turn.startedAtMs < cutMs);
  const head: Head = {
    turns: cut,
    intervals: firstTailInterval,
    sessions: intervals[firstTailInterval]?.session ?? 0,
    guesses: chat.annotations.filter(({ kind, atMs }) => kind === "guess" && atMs < cutMs).length,
    subagentsMs: listSubagentLengthsMs({ ...chat, tasks: headTasks }),
    firstMs: intervals[0]?.startMs ?? null,
    hookedMs: chat.signals.at(-1)?.atMs ?? null,
    costUsd: sumChatCostUsd(chat, []),
    branches: listLastBranches(chat, headTurns),
    version: headTurns.findLast(({ opener }) => opener.version)?.opener.version ?? null,
    soFar: headTurns.reduce(advanceChatSoFar, NEW_CHAT),
    closedAtMs: thirdTailTurn.startedAtMs,
    tailEvents: countEvents(tail),
  };
  return { ...tail, head };
}

/** The index of the tail's first turn: the latest typed prompt that leaves a long enough tail, or -1. */
function findCut(turns: readonly Turn[]): number {
  const latestIndex = turns.length - SHORTEST_TAIL.turns;
  const latestMs = (turns.at(-1)?.endedAtMs ?? 0) - SHORTEST_TAIL.ms;
  return turns.findLastIndex(
    ({ trigger, opener, startedAtMs }, index) =>
      index <= latestIndex && startedAtMs <= latestMs && trigger === "prompt" && !opener.unattended,
  );
}

/** The chat's threads from the start of `firstTurn` on. Signals are kept from the start of the turn before. */
function keepEventsFrom(chat: Chat, firstTurn: Turn, turnBefore: Turn | undefined): RawChat {
  const isInTail = ({ atMs }: ChatEvent): boolean => atMs >= firstTurn.startedAtMs;
  const openerIndex = chat.main.lastIndexOf(firstTurn.opener);
  // An agent that marks its turns writes the mark ahead of the prompt.
  const markIndex = chat.main.findLastIndex(
    ({ kind, atMs }, index) => index < openerIndex && kind === "begin" && atMs === firstTurn.startedAtMs,
  );
  // The latest start signal is kept however old it is, since it tells which terminal shows the chat.
  const latestStart = chat.signals.findLast(({ says, terminals }) => says === "started" && terminals);
  const subagents = new Map<string, readonly ChatEvent[]>();
  for (const [name, events] of chat.subagents) {
    const kept = events.filter(isInTail);
    if (kept.length > 0) subagents.set(name, kept);
  }
  return {
    ...chat,
    main: [...chat.main.slice(markIndex < 0 ? openerIndex : markIndex), ...chat.annotations.filter(isInTail)],
    signals: chat.signals.filter((signal) => signal === latestStart || signal.atMs > (turnBefore?.startedAtMs ?? 0)),
    written: chat.written.filter(isInTail),
    subagents,
  };
}

function listLastBranches(chat: Chat, turns: readonly Turn[]): Head["branches"] {
  const branches = new Map<string | null, string>();
  for (const { opener } of turns) {
    if (opener.branch) branches.set(findTurnRepository(opener.location, chat), opener.branch);
  }
  return [...branches];
}

/** A chat's events, by the name of their thread. */
export function listChatThreads({ main, signals, written, subagents }: RawChat): Map<string, readonly ChatEvent[]> {
  return new Map([[MAIN_THREAD, main], [HOOK_THREAD, [...signals, ...written]], ...subagents]);
}

/** Whether a tail has grown enough to be cut again. */
export function isOutgrown(tail: Tail): boolean {
  return countEvents(tail) - tail.head.tailEvents > EVENTS_WORTH_A_CUT;
}

/**
 * The keys of the events before the cut (their low 32 bits), and the refs of the tasks that started before the cut and
 * are still running. A new event with one of these repeats or ends something in the head, and forces a full rebuild.
 */
export function collectHeadKeys(whole: Chat, tail: Tail): Uint32Array {
  const tailTaskRefs = tail.main.filter(({ kind }) => kind === "task-started").map(({ ref }) => ref);
  const inTail = new Set([...listEventKeys(tail), ...tailTaskRefs]);
  const runningTaskRefs = whole.tasks.filter(({ end }) => !end).map(({ start }) => start.ref);
  const all = [...listEventKeys(whole), ...whole.annotations.map(({ key }) => key), ...runningTaskRefs];
  return Uint32Array.from(all.filter((key) => !inTail.has(key)));
}

/** Whether an event can be added to the tail without changing the head. `headKeys` come from `collectHeadKeys`. */
export function leavesHeadUnchanged({ kind, key, ref, atMs }: ChatEvent, head: Head, headKeys: Uint32Array): boolean {
  if (atMs < head.closedAtMs || headKeys.includes(key >>> 0)) return false;
  const isOfTask = kind === "task-started" || kind === "task-ended";
  return !(isOfTask && headKeys.includes(ref));
}

function listEventKeys(chat: RawChat): number[] {
  return [...listChatThreads(chat).values()].flatMap((events) => events.map(({ key }) => key));
}

function countEvents({ main, signals, subagents }: RawChat): number {
  return main.length + signals.length + sum([...subagents.values()].map(({ length }) => length));
}
