/** Joins what hooks reported with what the transcript shows. Esc and an approval fire no hook, so the newest wins. */

import { timedCalls } from "../calls.js";
import type { Chat } from "../chat.js";
import { lastSeenMs, loggedAtMs } from "../chat.js";
import type { EventOf } from "../events.js";
import { runsOf } from "../runs.js";
import { findingsOf } from "../stalls.js";
import type { Turn } from "../turns.js";
import { HookObserver } from "./from-hooks.js";
import { observeTranscript } from "./from-transcript.js";
import type { Observation, State } from "./state.js";

type Signal = EventOf<"signal">;

/** What a chat's events show of its latest turn. It is plain data, so that it can be stored. */
export type Evidence = {
  /** `ended` is also a chat that has shown nothing. */
  readonly state: State | "ended";
  readonly sinceMs: number;
  /** The newest event that bears on the state. */
  readonly evidenceMs: number;
  /** The newest sign of life of any kind, a subagent's too. */
  readonly lastMs: number;
  /** When the running turn began, if one is running. */
  readonly startedAtMs: number | null;
  readonly isInCall: boolean;
  readonly isHeadless: boolean;
};

/** The evidence, and the running turn itself. */
export function evidenceOf(chat: Chat): Evidence & { readonly turn: Turn | null } {
  const lastMs = lastSeenMs(chat) || loggedAtMs(chat);
  const isHeadless = runsOf(chat).at(-1)?.nextAtMs === null;
  const seen = observe(chat);
  if (!seen || (isHeadless && hasDiedSince(chat, seen.sinceMs)))
    return {
      state: "ended",
      sinceMs: lastMs,
      evidenceMs: lastMs,
      lastMs,
      startedAtMs: null,
      isInCall: false,
      isHeadless,
      turn: null,
    };
  const { running: turn, ...state } = seen;
  const isInCall = turn !== null && timedCalls(turn).some(({ endedAtMs }) => endedAtMs === null);
  return { ...state, lastMs, startedAtMs: turn?.startedAtMs ?? null, isInCall, isHeadless, turn };
}

function hasDiedSince(chat: Chat, sinceMs: number): boolean {
  return findingsOf(chat).some(
    ({ kind, certainty, atMs }) =>
      kind !== "background-shell" && certainty !== "quiet" && (atMs ?? Infinity) >= sinceMs,
  );
}

/** A prompt's hook and its record in the transcript lie this far apart at most. */
const SAME_PROMPT_MS = 5000;

/** Null for a chat that has ended, or that has shown nothing. */
function observe(chat: Chat): Observation | null {
  const seen = observeTranscript(chat);
  const hooked = new HookObserver();
  for (const signal of chat.signals) hooked.accept(signal);
  const exit = chat.main.findLast(({ kind }) => kind === "exit" || kind === "prompt" || kind === "reply");
  const endedAtMs = Math.max(hooked.endedAtMs, exit?.kind === "exit" ? exit.atMs : 0);
  if (endedAtMs > 0 && endedAtMs >= Math.max(hooked.aliveAtMs, seen?.running?.startedAtMs ?? seen?.sinceMs ?? 0))
    return null;

  const newest = newer(seen, hooked.observation);
  const { ask } = hooked;
  if (!ask || isAnswered(ask, seen)) return newest;
  const evidenceMs = Math.max(ask.atMs, newest?.evidenceMs ?? 0);
  return { state: "needs-input", sinceMs: ask.atMs, evidenceMs, running: newest?.running ?? null };
}

function newer(seen: Observation | null, hooked: Observation | null): Observation | null {
  if (!seen || !hooked) return seen ?? hooked;
  if (seen.evidenceMs > hooked.evidenceMs) return seen;
  const { state, evidenceMs, running } = hooked;
  if (!running) return seen.state === state ? { ...seen, evidenceMs } : hooked;
  // The transcript knows more of a turn than hooks do, once it has caught up with the turn's start.
  const hasCaughtUp = seen.running && seen.evidenceMs >= running.startedAtMs - SAME_PROMPT_MS;
  const isSameTurn = seen.running && (running.trigger === "automatic" || hasCaughtUp || seen.running.events.length > 0);
  if (
    !seen.running ||
    !isSameTurn ||
    (seen.state === "waiting" && running.trigger === "prompt" && running.startedAtMs > seen.sinceMs)
  ) {
    return hooked;
  }
  return {
    state,
    sinceMs: state === "working" ? seen.running.startedAtMs : hooked.sinceMs,
    evidenceMs,
    running: seen.running,
  };
}

/** Whether the transcript has moved on. The result of another call, sent in parallel, answers nothing. */
function isAnswered(ask: Signal, seen: Observation | null): boolean {
  if (!seen || seen.evidenceMs <= ask.atMs) return false;
  const turn = seen.running;
  if (!turn || turn.startedAtMs > ask.atMs) return true;
  // A subagent's request stands while its parent works or waits.
  if (ask.agent) return false;
  const isApproved = turn.events.some(({ kind, atMs }) => kind === "approval" && atMs >= ask.atMs);
  return (
    isApproved ||
    !timedCalls(turn).some(
      ({ call, endedAtMs }) => endedAtMs === null && call.tool === ask.tool && call.atMs <= ask.atMs + SAME_PROMPT_MS,
    )
  );
}
