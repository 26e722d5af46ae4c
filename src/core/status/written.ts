/** When an ETA record that somebody wrote outranks what the chat itself shows. */

import type { Evidence } from "./evidence.js";
import type { State } from "./state.js";
import { currentForMs, isBusyState } from "./state.js";

/** What a status needs of a record from `nem eta write`. A record that hooks keep is no evidence: it repeats a status. */
export type WrittenState = {
  readonly state: State;
  readonly atMs: number;
  /** When its window runs out. Null if it has none. */
  readonly expiresAtMs: number | null;
  /** Its window came from a guess, which each later forecast of the turn weighs anew. */
  readonly isGuess: boolean;
};

/** Machines that share a folder disagree by seconds without anything being wrong. */
export const CLOCK_SKEW_MS = 5000;

export function hasTimeLeft({ state, expiresAtMs }: WrittenState, nowMs: number): boolean {
  return isBusyState(state) && expiresAtMs !== null && nowMs < expiresAtMs;
}

/** Whether the record says what the chat is doing now. `isProcessGone` is true once the agent's process has gone. */
export function isInForce(written: WrittenState, seen: Evidence, isProcessGone: boolean, nowMs: number): boolean {
  // A death has no time to compare, and usually follows the call that wrote the record.
  const hasDied = seen.reason === "crashed" || (seen.state === "ended" && (isProcessGone || seen.isHeadless));
  if (hasDied || written.atMs > nowMs + CLOCK_SKEW_MS) return false;

  // A stopped chat goes on reporting that it is idle, which is no news.
  const lastNewsMs = seen.state === "ready" ? Math.max(seen.sinceMs, seen.delegatedMs ?? 0) : seen.lastMs;
  if (written.atMs >= lastNewsMs)
    return hasTimeLeft(written, nowMs) || nowMs - written.atMs < currentForMs(written.state, seen.isHeadless);

  // The agent's next step takes back a state, but not a window that it gave for this turn.
  const isOfThisTurn = isBusyState(seen.state) && written.atMs >= (seen.startedAtMs ?? seen.sinceMs);
  return isOfThisTurn && hasTimeLeft(written, nowMs) && !written.isGuess;
}

/** The evidence under a record that is in force. Writing it was a sign of life. */
export function withWritten(seen: Evidence, { state, atMs }: WrittenState): Evidence {
  const lastMs = Math.max(seen.lastMs, atMs);
  if (state === seen.state) return { ...seen, lastMs };
  return {
    ...seen,
    state,
    reason: null,
    resetsAtMs: undefined,
    sinceMs: isBusyState(state) && isBusyState(seen.state) ? seen.sinceMs : atMs,
    lastMs,
    startedAtMs: state === "ready" ? null : seen.startedAtMs,
  };
}
