/** The states of a chat and their reasons, which the transcript, the hooks and the process all report in. */

import type { Signal } from "../events.js";
import { HOUR_MS, MINUTE_MS } from "../time/durations.js";
import type { Turn } from "../turns/turn.js";

/** `waiting` is for a subagent, and `needs-input` for the person. `ready` means that the turn is over. */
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
  /** An open question stays for a working day. */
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

/** The signals in which a hook notes the agent's process, since with each of them a process may take a chat up. */
export const SIGNALS_NAMING_PROCESS: ReadonlySet<Signal["says"]> = new Set(["started", "prompt", "wake"]);

/** The signals in which a shared server's hook notes the terminals that may show the chat. */
export const SIGNALS_NAMING_TERMINALS: ReadonlySet<Signal["says"]> = new Set(["started", "prompt", "stopped"]);

/** What one witness, the transcript or the hooks, last showed of a chat. */
export type Observation = {
  readonly state: State;
  readonly reason: StatusReason | null;
  /** When the usage limit that stopped the chat resets. */
  readonly resetsAtMs?: number;
  readonly requests?: Requests;
  /** The chat asks a question that blocks nothing, and its turn is done. */
  readonly isTurnOver?: true;
  /** When the chat entered this state. */
  readonly sinceMs: number;
  /** The time of the newest event that bears on the state. */
  readonly evidenceMs: number;
  /** The turn that is still running, if one is. */
  readonly running: Turn | null;
};

/** A hook and the record of the same thing in the transcript lie this far apart at most. */
export const SAME_MOMENT_MS = 5000;

/** How late a hook's timestamp may be. A hook takes the time when its process starts, which a busy machine delays. */
export const HOOK_DELAY_MS = 1000;
