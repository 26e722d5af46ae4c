import { MINUTE_MS } from "../time/durations.js";
import type { Evidence } from "./evidence.js";
import { isAlive, type ProcessStatus, withProcess } from "./process.js";
import { currentForMs, isBusyState, type State, type StatusReason } from "./state.js";

/** What a chat is doing at a moment. */
export type Status = {
  /** `unknown` is a turn that has shown nothing for so long that it is no longer taken to be running. */
  readonly state: State | "ended" | "unknown";
  readonly reason: StatusReason | null;
  /** The tool that wants permission. Null if none does, or nothing names it. */
  readonly tool: string | null;
  /** When the limit that it has hit ends, if the agent said. */
  readonly resetsAtMs: number | null;
  readonly sinceMs: number;
  /** Its newest sign of life. */
  readonly lastMs: number;
  /** A turn is under way, though it may be waiting for a permission. */
  readonly isRunning: boolean;
  /** Its turn has shown nothing for unusually long. */
  readonly isSilent: boolean;
  /** Its process is known to be there. If not, nem cannot tell a silent chat from a dead one. */
  readonly isAlive: boolean;
  /** It has shown something lately enough to be on the board, and a headless run may still be going. */
  readonly isCurrent: boolean;
  /** The written record is in force, and gives the state, the phase and the window. */
  readonly isWritten: boolean;
};

/** No chat that was last seen longer ago is current. */
export const LONGEST_CURRENT_MS = currentForMs("needs-input", false);

/** A model seldom writes for longer than the first without a record, and a command times out at the second. */
const SILENT_AFTER_MS = { inReply: 5 * MINUTE_MS, inCall: 10 * MINUTE_MS };

/** The one answer to "what is it doing?", for the board, the status line, estimates, ETA records, notices and stalls. */
export function chatStatus(
  recorded: Evidence,
  process: ProcessStatus | undefined,
  nowMs: number,
  written?: WrittenState,
): Status {
  const seen = withSubagents(withProcess(withGoal(recorded, nowMs), process, nowMs), nowMs);
  const isWritten = written !== undefined && isInForce(written, seen, process?.isGone === true, nowMs);
  const evidence = isWritten ? withWritten(seen, written) : seen;
  const { state, reason, resetsAtMs = null, sinceMs, lastMs, startedAtMs, isInCall, isHeadless } = evidence;
  const quietMs = nowMs - lastMs;
  // A chat at its limit can go on only after the reset.
  const isRecent =
    quietMs < LONGEST_CURRENT_MS && nowMs - Math.max(lastMs, resetsAtMs ?? 0) < currentForMs(state, isHeadless);
  // No window keeps a silent headless run from being taken for dead.
  const isCurrent = isRecent || (isWritten && !isHeadless && hasTimeLeft(written, nowMs));
  const isBusy = isBusyState(state);
  // Work that only a record tells of is not expected to show in the transcript.
  const shouldShowSteps = isBusy && isBusyState(seen.state);
  return {
    state: isBusy && !isCurrent ? "unknown" : state,
    reason,
    tool: reason === "permission" ? (evidence.requests?.open[0]?.tool ?? evidence.openTool ?? null) : null,
    resetsAtMs,
    sinceMs,
    lastMs,
    isRunning: startedAtMs !== null && isCurrent,
    isSilent: shouldShowSteps && quietMs > SILENT_AFTER_MS[isInCall || state === "waiting" ? "inCall" : "inReply"],
    isAlive: isAlive(process),
    isCurrent,
    isWritten,
  };
}

/** An agent that has not gone on with its goal by now was done. */
function withGoal(recorded: Evidence, nowMs: number): Evidence {
  if (nowMs <= (recorded.goesOnByMs ?? Infinity)) return recorded;
  return { ...recorded, state: "ready", reason: "done", sinceMs: recorded.evidenceMs, startedAtMs: null };
}

/** A teammate, or a subagent that holds no turn open, keeps its chat waiting for as long as it shows signs of work. */
function withSubagents(recorded: Evidence, nowMs: number): Evidence {
  const isDelegated = recorded.state === "ready" && nowMs - (recorded.delegatedMs ?? 0) < SILENT_AFTER_MS.inCall;
  return isDelegated ? { ...recorded, state: "waiting", reason: "subagent" } : recorded;
}

/** When an ETA record that somebody wrote outranks what the chat itself shows. */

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
