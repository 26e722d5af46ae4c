/**
 * The states of a chat and their reasons. The transcript, the hooks and the process are all described in these terms.
 */

import type { Signal } from "../events.js";
import { HOUR_MS, MINUTE_MS } from "../time/durations.js";
import type { Turn } from "../turns/turn.js";

/**
 * `waiting` means waiting for a subagent, `needs-input` means waiting for the person, and `ready` means that the turn
 * is over.
 */
export const STATES = ["working", "waiting", "needs-input", "ready"] as const;
export type State = (typeof STATES)[number];

/** Whether a chat in this state is at work, and needs nobody. */
export function isBusyState(state: string): boolean {
  return state === "working" || state === "waiting";
}

/** How long a chat stays current with no sign of life. */
const CURRENT_FOR_MS = {
  /** Three times the longest that a headless run's foreground command may take. */
  headless: 30 * MINUTE_MS,
  /** The longest that a command may run. */
  attended: 2 * HOUR_MS,
  /** A chat that needs input stays current for a working day. */
  question: 12 * HOUR_MS,
};

export function currentForMs(state: State | "ended", isHeadless: boolean): number {
  if (isHeadless) return CURRENT_FOR_MS.headless;
  return state === "needs-input" ? CURRENT_FOR_MS.question : CURRENT_FOR_MS.attended;
}

/** Why a chat needs input, why it is waiting, or why it has stopped. */
export type StatusReason =
  "permission" | "question" | "subagent" | "done" | "interrupted" | "error" | "limit" | "crashed";

/**
 * The reasons for which a chat stops with its work undone. Its state is then `ready`, but it must not look finished.
 */
const MISHAPS = ["crashed", "error", "limit"] as const satisfies readonly StatusReason[];
export type Mishap = (typeof MISHAPS)[number];

export function asMishap(reason: unknown): Mishap | undefined {
  return MISHAPS.find((mishap) => mishap === reason);
}

export function listMishaps(chats: readonly { readonly reason: StatusReason | null }[]): Mishap[] {
  return chats.map(({ reason }) => asMishap(reason)).filter((mishap) => mishap !== undefined);
}

/** The requests for permission that hooks have reported in a turn. */
export type Requests = {
  /** The requests that neither a hook nor the transcript shows to be answered, the oldest first. */
  readonly open: readonly { readonly atMs: number; readonly tool?: string }[];
  /** How many requests there have been, answered or not. */
  readonly count: number;
  readonly firstAtMs: number;
};

/**
 * The signals that record the agent's process. Each of them can be the first sign that a new process has opened the
 * chat.
 */
export const SIGNALS_NAMING_PROCESS: ReadonlySet<Signal["says"]> = new Set(["started", "prompt", "wake"]);

/** The signals in which a shared server's hook notes the terminals that may show the chat. */
export const SIGNALS_NAMING_TERMINALS: ReadonlySet<Signal["says"]> = new Set(["started", "prompt", "stopped"]);

/** The state of a chat as one source of evidence, the transcript or the hooks, last showed it. */
export type Observation = {
  readonly state: State;
  readonly reason: StatusReason | null;
  /** When the usage limit that stopped the chat resets. */
  readonly resetsAtMs?: number;
  readonly requests?: Requests;
  /** The agent asked a question without stopping for the answer, and has since finished its turn. */
  readonly isTurnOver?: true;
  /** When the chat entered this state. */
  readonly sinceMs: number;
  /** The time of the newest event that bears on the state. */
  readonly evidenceMs: number;
  /** The turn that is still running, if one is. */
  readonly running: Turn | null;
};

/** The most by which a hook's timestamp and the transcript's timestamp for the same event can differ. */
export const SAME_MOMENT_MS = 5000;

/** How late a hook's timestamp may be. A hook takes the time when its process starts, which a busy machine delays. */
export const HOOK_DELAY_MS = 1000;
