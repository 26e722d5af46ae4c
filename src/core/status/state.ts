import type { Turn } from "../turns.js";

export const STATES = ["working", "waiting", "needs-input", "ready"] as const;
export type State = (typeof STATES)[number];

/** Why a chat needs input, why it is waiting, or why it has stopped. */
export type Reason = "permission" | "question" | "subagent" | "done" | "interrupted" | "error" | "limit" | "crashed";

/** What one witness, the transcript or the hooks, last showed of a chat. */
export type Observation = {
  readonly state: State;
  readonly reason: Reason | null;
  readonly resetsAtMs?: number;
  readonly sinceMs: number;
  /** The time of the newest event that bears on it. */
  readonly evidenceMs: number;
  /** The turn that is still running, if one is. */
  readonly running: Turn | null;
};

/** A hook and the record of the same thing in the transcript lie this far apart at most. */
export const SAME_MOMENT_MS = 5000;
