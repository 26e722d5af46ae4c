/** Sums up what a chat's events show of its state, without the clock or the process. `status.ts` adds those. */

import type { Chat } from "../chat.js";
import { findLastEventMs, findLoggedAtMs } from "../chat.js";
import type { ProcessIdentity, Signal } from "../events.js";
import { isStep } from "../events.js";
import type { Finding } from "../runs/findings.js";
import { findStalls } from "../runs/findings.js";
import { splitIntoRuns } from "../runs/runs.js";
import { isAtWork } from "../turns/subagents.js";
import type { Turn } from "../turns/turn.js";
import { LONGEST_GOAL_PAUSE_MS, pairCalls, USUAL_GOAL_PAUSE_MS } from "../turns/turn.js";
import { observe } from "./observe.js";
import type { Observation, State } from "./state.js";
import { SAME_MOMENT_MS, SIGNALS_NAMING_PROCESS, SIGNALS_NAMING_TERMINALS } from "./state.js";

/** What a chat's events show of its latest turn. It is stored as JSON, so its field names must not change. */
export type Evidence = Omit<Observation, "state" | "running"> & {
  /**
   * `ended` means that the chat needs nobody: it has exited, has had no turn, or was unattended and is over. An
   * unattended run that is still going is not `ended`, nor is a headless run that stopped on an error or a usage limit.
   */
  readonly state: State | "ended";
  /** The time of the chat's newest event of any kind, including those of its subagents. */
  readonly lastMs: number;
  /** When the running turn began, if one is running. */
  readonly startedAtMs: number | null;
  readonly isInCall: boolean;
  /**
   * The tool of the oldest call that has not returned. Agents ask permission for their calls in order, so a request is
   * for this tool.
   */
  readonly openTool?: string;
  readonly isHeadless: boolean;
  /** If a subagent has gone on working since the turn ended, the time of its latest step. */
  readonly delegatedMs?: number;
  /**
   * Set if the agent stopped with its goal still active. The chat counts as working until this time, and then as done.
   */
  readonly goesOnByMs?: number;
  /** The process that hooks last named as the chat's, and when. */
  readonly named?: { readonly process: ProcessIdentity; readonly atMs: number };
  /**
   * The terminals that may be showing the chat, as listed by each of the latest `started`, `prompt` and `stopped`
   * signals.
   */
  readonly terminals?: readonly TerminalsNote[];
};

type TerminalsNote = { readonly pids: readonly number[]; readonly atMs: number };

/** The evidence for a chat of which nothing is known. */
export const NO_EVIDENCE: Evidence = {
  state: "ended",
  reason: null,
  sinceMs: 0,
  evidenceMs: 0,
  lastMs: 0,
  startedAtMs: null,
  isInCall: false,
  isHeadless: false,
};

/** A chat's evidence, with its running turn, which is not stored. */
export function gatherEvidence(chat: Chat): Evidence & { readonly turn: Turn | null } {
  const lastMs = findLastEventMs(chat) || findLoggedAtMs(chat);
  // The last headless run is still the current one if no prompt has followed it.
  const isInHeadlessRun = splitIntoRuns(chat).at(-1)?.nextPromptAtMs === null;
  const isHeadless = isInHeadlessRun || chat.signals.at(-1)?.headless === true;
  const observation = observe(chat);
  if (!observation || hasEnded(chat, observation, isHeadless)) {
    const nothing = { reason: null, startedAtMs: null, isInCall: false, turn: null };
    return { ...nothing, state: "ended", sinceMs: lastMs, evidenceMs: lastMs, lastMs, isHeadless };
  }

  const { running: turn, ...withoutTurn } = observation;
  const observed = { ...withoutTurn, ...findNamedProcesses(chat) };
  const isDone = observation.reason === "done";
  const lastTurn = chat.turns.at(-1);
  if (isDone && lastTurn?.hasGoal && !chat.pending) {
    const { startedAtMs } = lastTurn;
    const working = { state: "working", reason: null, sinceMs: startedAtMs, startedAtMs, isInCall: false } as const;
    // The pause can be longer while the end mark is missing, since that is written only once all Stop hooks have run.
    const pauseMs = lastTurn.awaitsEndMark ? LONGEST_GOAL_PAUSE_MS : USUAL_GOAL_PAUSE_MS;
    const goesOnByMs = observation.evidenceMs + pauseMs;
    return { ...observed, ...working, lastMs, isHeadless, goesOnByMs, turn: lastTurn };
  }

  const openTool = turn ? pairCalls(turn).find(({ endedAtMs }) => endedAtMs === null)?.call.tool : undefined;
  return {
    ...observed,
    isInCall: openTool !== undefined,
    openTool,
    lastMs,
    startedAtMs: turn?.startedAtMs ?? null,
    isHeadless,
    delegatedMs: isDone ? findSubagentWorkMs(chat, observation.sinceMs + SAME_MOMENT_MS) : undefined,
    turn,
  };
}

/**
 * Whether a chat that nobody watches is over: a scheduled chat that is done, or a headless run that stopped or died.
 */
function hasEnded(chat: Chat, { state, reason, sinceMs }: Observation, isHeadless: boolean): boolean {
  if (!isHeadless) {
    return reason === "done" && chat.turns.length > 0 && chat.turns.every(({ opener }) => opener.unattended);
  }
  // A run that stopped on an error or a limit keeps that status, so that it does not look like one that finished.
  if (reason === "limit" || reason === "error") return false;
  const showsDeath = ({ kind, certainty, atMs }: Finding): boolean =>
    kind !== "background-shell" && certainty !== "quiet" && (atMs ?? Infinity) >= sinceMs;
  return state === "ready" || findStalls(chat).some(showsDeath);
}

/** The process and the terminals that the main agent's hooks last named. */
function findNamedProcesses({ signals, turns, pending }: Chat): Pick<Evidence, "named" | "terminals"> {
  const mainSignals = signals.filter(({ agent }) => agent === undefined);
  const naming = mainSignals.findLast(({ says }) => SIGNALS_NAMING_PROCESS.has(says));
  const latestTurn = pending ?? turns.at(-1);
  // The process that the hooks named fires a hook for each prompt. A later turn with no hook therefore belongs to
  // another process.
  const isTakenOver = (latestTurn?.startedAtMs ?? 0) > (mainSignals.at(-1)?.atMs ?? 0) + SAME_MOMENT_MS;

  const terminals: TerminalsNote[] = [];
  for (const kind of SIGNALS_NAMING_TERMINALS) {
    const signal = mainSignals.findLast(({ says }) => says === kind);
    if (signal?.terminals) terminals.push({ pids: signal.terminals, atMs: signal.atMs });
  }
  return {
    named: naming?.process && !isTakenOver ? { process: naming.process, atMs: naming.atMs } : undefined,
    terminals: terminals.length > 0 ? terminals : undefined,
  };
}

/** The time of the latest step after `sinceMs` by any subagent that is still working. */
function findSubagentWorkMs({ subagents }: Chat, sinceMs: number): number | undefined {
  let latestMs: number | undefined;
  for (const events of subagents.values()) {
    const step = events.findLast(isStep);
    if (step && step.atMs > sinceMs && isAtWork(step)) latestMs = Math.max(latestMs ?? 0, step.atMs);
  }
  return latestMs;
}

/** The state that each signal implies by itself. */
const IMPLIED_STATES: Readonly<Partial<Record<Signal["says"], State>>> = {
  prompt: "working",
  wake: "working",
  resumed: "working",
  tool: "working",
  "tool-done": "working",
  permission: "needs-input",
  question: "needs-input",
  waiting: "waiting",
  stopped: "ready",
  ended: "ready",
};

/**
 * What one hook's signal shows by itself, for when the rest of its chat cannot be read. Undefined if it shows nothing.
 */
export function inferEvidenceFromSignal(signal: Signal & { readonly atMs: number }): Evidence | undefined {
  const { says, agent, atMs } = signal;
  // Of a subagent's signals, only a request for permission concerns the person.
  if (agent !== undefined && says !== "permission") return undefined;
  const state = IMPLIED_STATES[says];
  if (!state) return undefined;
  // Any signal but a prompt belongs to a turn that began at some unknown, earlier time.
  const startedAtMs = says === "prompt" ? atMs : 0;
  const times = { sinceMs: atMs, evidenceMs: atMs, lastMs: atMs };
  return { ...NO_EVIDENCE, ...times, state, startedAtMs: state === "ready" ? null : startedAtMs };
}
