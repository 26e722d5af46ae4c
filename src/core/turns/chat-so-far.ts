/** What the forecaster keeps of a chat's earlier turns. It is in the core because a long chat's head stores it. */

import type { Outcome, TextFeatures } from "../events.js";
import { isModelOutput } from "../events.js";
import type { Turn } from "./turn.js";
import { findTurnModel } from "./turn.js";

/** A summary of a chat's turns so far, from which the next is forecast. It is stored as JSON in a long chat's head. */
export type ChatSoFar = {
  readonly turns: number;
  /**
   * The lengths of the chat's turns in log seconds: the last turn, the one before it, and an exponential moving
   * average.
   */
  readonly lastLog: number;
  readonly secondLastLog: number;
  readonly meanLog: number;
  readonly lastOutcome: Outcome | null;
  readonly lastEndedAtMs: number | null;
  readonly lastReply: TextFeatures | undefined;
  readonly lastCalls: number;
  readonly lastEdited: boolean;
  readonly lastCommitted: boolean;
  readonly calls: number;
  /** How many to-do items are open. */
  readonly todos: number;
  readonly model: string | null;
  readonly mode: string | undefined;
  readonly effort: string | undefined;
};

export const NEW_CHAT: ChatSoFar = {
  turns: 0,
  lastLog: 0,
  secondLastLog: 0,
  meanLog: 0,
  lastOutcome: null,
  lastEndedAtMs: null,
  lastReply: undefined,
  lastCalls: 0,
  lastEdited: false,
  lastCommitted: false,
  calls: 0,
  todos: 0,
  model: null,
  mode: undefined,
  effort: undefined,
};

/** Durations are modelled and scored as the logarithm of their seconds, from one second up. */
export function logSeconds(ms: number): number {
  return Math.log(Math.max(1, ms / 1000));
}

/** The weight of the newest turn in `meanLog`, which therefore follows about the last five turns. */
const CHAT_MEAN_RATE = 0.2;

/** Adds one more turn to the summary. */
export function advanceChatSoFar(before: ChatSoFar, turn: Turn): ChatSoFar {
  const lastLog = logSeconds(turn.endedAtMs - turn.startedAtMs);
  const calls = turn.events.filter((event) => event.kind === "call");
  const lastOutput = turn.events.findLast(isModelOutput);
  return {
    turns: before.turns + 1,
    lastLog,
    secondLastLog: before.turns > 0 ? before.lastLog : lastLog,
    meanLog: before.meanLog + (lastLog - before.meanLog) * Math.max(CHAT_MEAN_RATE, 1 / (before.turns + 1)),
    lastOutcome: turn.outcome,
    lastEndedAtMs: turn.endedAtMs,
    lastReply: lastOutput?.kind === "reply" ? lastOutput.features : undefined,
    lastCalls: calls.length,
    lastEdited: calls.some(({ activity }) => activity === "edit"),
    lastCommitted: calls.some(({ activity }) => activity === "commit" || activity === "push"),
    calls: before.calls + calls.length,
    todos: calls.reduce(updateOpenTodos, before.todos),
    model: findTurnModel(turn) ?? before.model,
    mode: turn.opener.mode ?? before.mode,
    effort: turn.opener.effort ?? before.effort,
  };
}

/** The number of open to-do items after a call, which may give the whole count or a change to it. */
export function updateOpenTodos(
  before: number,
  call: { readonly todos?: number; readonly todoChange?: number },
): number {
  return call.todos ?? Math.max(0, before + (call.todoChange ?? 0));
}
