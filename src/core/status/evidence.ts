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

/** What a chat's events show of its latest turn. It is plain data, so that it can be stored. */
export type Evidence = Omit<Observation, "state" | "running"> & {
  /** `ended` is a chat that nobody can answer, or need: it has exited, has had no turn, or ran unattended. */
  readonly state: State | "ended";
  /** The newest sign of life of any kind, a subagent's too. */
  readonly lastMs: number;
  /** When the running turn began, if one is running. */
  readonly startedAtMs: number | null;
  readonly isInCall: boolean;
  /** The tool of the oldest call that has not returned. Agents ask about their calls in order. */
  readonly openTool?: string;
  readonly isHeadless: boolean;
  /** The last step of a subagent that has gone on working since the turn ended. */
  readonly delegatedMs?: number;
  /** The agent has stopped with its goal still active. It is taken to work on, unless it shows nothing by then. */
  readonly goesOnByMs?: number;
  /** The process that hooks last named as the chat's, and when. */
  readonly named?: { readonly process: ProcessIdentity; readonly atMs: number };
  /** What the latest start, prompt and stop said of the terminals that may show it. */
  readonly terminals?: readonly { readonly pids: readonly number[]; readonly atMs: number }[];
};

/** The evidence, and the running turn itself. */
export function gatherEvidence(chat: Chat): Evidence & { readonly turn: Turn | null } {
  const lastMs = findLastEventMs(chat) || findLoggedAtMs(chat);
  const isHeadless = splitIntoRuns(chat).at(-1)?.nextPromptAtMs === null || chat.signals.at(-1)?.headless === true;
  const seen = observe(chat);
  if (!seen || isOver(chat, seen, isHeadless)) {
    const nothing = { reason: null, startedAtMs: null, isInCall: false, turn: null };
    return { ...nothing, state: "ended", sinceMs: lastMs, evidenceMs: lastMs, lastMs, isHeadless };
  }
  const { running: turn, ...witnessed } = seen;
  const observed = { ...witnessed, ...findNamedProcesses(chat) };
  const last = chat.turns.at(-1);
  if (seen.reason === "done" && last?.hasGoal && !chat.pending) {
    const { startedAtMs } = last;
    const working = { state: "working", reason: null, sinceMs: startedAtMs, startedAtMs, isInCall: false } as const;
    // A turn's end is marked only once all its Stop hooks have run.
    const goesOnByMs = seen.evidenceMs + (last.awaitsEndMark ? LONGEST_GOAL_PAUSE_MS : USUAL_GOAL_PAUSE_MS);
    return { ...observed, ...working, lastMs, isHeadless, goesOnByMs, turn: last };
  }
  const openTool = turn ? pairCalls(turn).find(({ endedAtMs }) => endedAtMs === null)?.call.tool : undefined;
  const call = { isInCall: openTool !== undefined, openTool };
  const delegatedMs = seen.reason === "done" ? delegatedSince(chat, seen.sinceMs + SAME_MOMENT_MS) : undefined;
  return { ...observed, ...call, lastMs, startedAtMs: turn?.startedAtMs ?? null, isHeadless, delegatedMs, turn };
}

function findNamedProcesses({ signals, turns, pending }: Chat): Pick<Evidence, "named" | "terminals"> {
  const own = signals.filter(({ agent }) => agent === undefined);
  const naming = own.findLast(({ says }) => SIGNALS_NAMING_PROCESS.has(says));
  const prompted = pending ?? turns.at(-1);
  // That process would have told of a later prompt, so such a turn is another's.
  const isTakenOver = (prompted?.startedAtMs ?? 0) > (own.at(-1)?.atMs ?? 0) + SAME_MOMENT_MS;
  const terminals = [...SIGNALS_NAMING_TERMINALS].flatMap((kind) => {
    const signal = own.findLast(({ says }) => says === kind);
    return signal?.terminals ? { pids: signal.terminals, atMs: signal.atMs } : [];
  });
  return {
    named: naming?.process && !isTakenOver ? { process: naming.process, atMs: naming.atMs } : undefined,
    terminals: terminals.length > 0 ? terminals : undefined,
  };
}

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

/** What one hook's signal shows by itself, for when the rest of its chat cannot be read. Undefined if nothing. */
export function inferEvidenceFromSignal({
  says,
  agent,
  atMs,
}: Signal & { readonly atMs: number }): Evidence | undefined {
  const state = agent === undefined || says === "permission" ? IMPLIED_STATES[says] : undefined;
  if (!state) return undefined;
  // Any signal but a prompt belongs to a turn that began at some earlier time.
  const startedAtMs = says === "prompt" ? atMs : 0;
  const times = { sinceMs: atMs, evidenceMs: atMs, lastMs: atMs };
  return { ...NO_EVIDENCE, ...times, state, startedAtMs: state === "ready" ? null : startedAtMs };
}

function isOver(chat: Chat, { state, reason, sinceMs }: Observation, isHeadless: boolean): boolean {
  if (!isHeadless)
    return reason === "done" && chat.turns.length > 0 && chat.turns.every(({ opener }) => opener.unattended);
  const hasDied = ({ kind, certainty, atMs }: Finding): boolean =>
    kind !== "background-shell" && certainty !== "quiet" && (atMs ?? Infinity) >= sinceMs;
  // A run that has failed must not pass for one that has finished.
  if (reason === "limit" || reason === "error") return false;
  return state === "ready" || findStalls(chat).some(hasDied);
}

function delegatedSince({ subagents }: Chat, sinceMs: number): number | undefined {
  const lastSteps = [...subagents.values()].flatMap((events) => events.findLast(isStep) ?? []);
  return (
    lastSteps.reduce(
      (latest, step) => (step.atMs > sinceMs && isAtWork(step) ? Math.max(latest, step.atMs) : latest),
      0,
    ) || undefined
  );
}
