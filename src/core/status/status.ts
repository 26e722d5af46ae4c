import { HOUR_MS, MINUTE_MS } from "../format.js";
import type { Evidence } from "./evidence.js";
import type { State } from "./state.js";

/** What an agent's running process says of itself. */
export type ProcessStatus = { readonly status: "busy" | "waiting" | "idle"; readonly atMs: number };

/** What a chat is doing at a moment. */
export type Status = {
  /** `unknown` is a turn that has shown nothing for so long that it is no longer taken to be running. */
  readonly state: State | "ended" | "unknown";
  readonly sinceMs: number;
  /** Its newest sign of life. */
  readonly lastMs: number;
  /** A turn is under way, though it may be waiting for a permission. */
  readonly isRunning: boolean;
  /** Its turn has shown nothing for unusually long. */
  readonly isSilent: boolean;
  /** It has shown something lately enough to be on the board, and a headless run may still be going. */
  readonly isCurrent: boolean;
};

/** How long a chat stays current with no sign of life. */
const CURRENT_FOR_MS = {
  /** Three times the longest that a headless run's foreground command may take. */
  headless: 30 * MINUTE_MS,
  /** The longest that a command may run. */
  attended: 2 * HOUR_MS,
  /** An open question stays for a working day. */
  question: 12 * HOUR_MS,
};

/** No chat that was last seen longer ago is current. */
export const LONGEST_CURRENT_MS = CURRENT_FOR_MS.question;

/** A model seldom writes for longer than the first without a record, and a command times out at the second. */
const SILENT_AFTER_MS = { inReply: 5 * MINUTE_MS, inCall: 10 * MINUTE_MS };

/** The one answer to "is it still running?", for the board, the status line, estimates, ETA records and stalls. */
export function chatStatus(recorded: Evidence, process: ProcessStatus | undefined, nowMs: number): Status {
  const { state, sinceMs, lastMs, startedAtMs, isInCall, isHeadless } = withProcess(recorded, process, nowMs);
  const quietMs = nowMs - lastMs;
  const isCurrent = quietMs < currentForMs(state, isHeadless);
  const isBusy = state === "working" || state === "waiting";
  return {
    state: isBusy && !isCurrent ? "unknown" : state,
    sinceMs,
    lastMs,
    isRunning: startedAtMs !== null && isCurrent,
    isSilent: isBusy && quietMs > SILENT_AFTER_MS[isInCall || state === "waiting" ? "inCall" : "inReply"],
    isCurrent,
  };
}

export function currentForMs(state: Evidence["state"], isHeadless: boolean): number {
  return CURRENT_FOR_MS[isHeadless ? "headless" : state === "needs-input" ? "question" : "attended"];
}

/** The process alone shows an Esc before any output and, with no hooks, a permission prompt. */
function withProcess(recorded: Evidence, process: ProcessStatus | undefined, nowMs: number): Evidence {
  const { state, startedAtMs, evidenceMs, lastMs } = recorded;
  if (!process || state === "ended" || process.atMs <= evidenceMs || process.atMs > nowMs) return recorded;
  const changed = { ...recorded, sinceMs: process.atMs, lastMs: Math.max(lastMs, process.atMs) };
  if (process.status === "waiting" && state !== "needs-input" && startedAtMs !== null)
    return { ...changed, state: "needs-input" };
  if (process.status === "idle" && state !== "ready") return { ...changed, state: "ready", startedAtMs: null };
  if (process.status === "busy" && startedAtMs === null) return { ...changed, state: "working" };
  if (process.status === "busy" && state === "needs-input")
    return { ...changed, state: "working", sinceMs: startedAtMs ?? process.atMs };
  return recorded;
}
