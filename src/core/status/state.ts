import type { Turn } from "../turns.js";

export const STATES = ["working", "waiting", "needs-input", "ready"] as const;
export type State = (typeof STATES)[number];

/** What one witness, the transcript or the hooks, last showed of a chat. */
export type Observation = {
  readonly state: State;
  readonly sinceMs: number;
  /** The time of the newest event that bears on it. */
  readonly evidenceMs: number;
  /** The turn that is still running, if one is. */
  readonly running: Turn | null;
};
