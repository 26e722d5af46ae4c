import { MINUTE_MS } from "../format.js";
import type { Evidence } from "./evidence.js";
import type { Reason, State } from "./state.js";
import { currentForMs, isBusyState, SAME_MOMENT_MS } from "./state.js";
import { hasTimeLeft, isInForce, type Written, withWritten } from "./written.js";

/** What an agent's process last said of itself, and whether it has gone since without taking that back. */
export type ProcessStatus = {
  /** `typed-command` is busy with a shell command of the person's own, or with the model's answer to it. */
  readonly status: "busy" | "waiting" | "idle" | "typed-command";
  readonly atMs: number;
  readonly isGone: boolean;
  /** Known for a process on this machine. */
  readonly pid?: number;
  /** The id of its pane in tmux. */
  readonly pane?: string;
};

/** What a chat is doing at a moment. */
export type Status = {
  /** `unknown` is a turn that has shown nothing for so long that it is no longer taken to be running. */
  readonly state: State | "ended" | "unknown";
  readonly reason: Reason | null;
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
  written?: Written,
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
    tool: reason === "permission" ? (evidence.tool ?? evidence.openTool ?? null) : null,
    resetsAtMs,
    sinceMs,
    lastMs,
    isRunning: startedAtMs !== null && isCurrent,
    isSilent: shouldShowSteps && quietMs > SILENT_AFTER_MS[isInCall || state === "waiting" ? "inCall" : "inReply"],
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

/** The process alone shows a crash, an Esc before any output and, with no hooks, a permission prompt. */
function withProcess(recorded: Evidence, process: ProcessStatus | undefined, nowMs: number): Evidence {
  const { state, sinceMs, startedAtMs, evidenceMs, lastMs } = recorded;
  if (!process || state === "ended" || process.atMs > nowMs) return recorded;
  const stopped = { ...recorded, startedAtMs: null, resetsAtMs: undefined, delegatedMs: undefined };
  if (process.isGone) {
    // It would have told of any later turn, so such a turn is another process's.
    if ((startedAtMs ?? sinceMs) > process.atMs + SAME_MOMENT_MS) return recorded;
    const wasIdle = state === "ready" || recorded.isHeadless;
    return wasIdle
      ? { ...stopped, state: "ended", reason: null }
      : { ...stopped, state: "ready", reason: "crashed", sinceMs: lastMs };
  }
  if (process.atMs <= evidenceMs) return recorded;
  if (process.status === "typed-command") {
    // The command's time is the person's. Its output reaches the transcript when the model is asked.
    const isAnswering = startedAtMs === null && lastMs > process.atMs;
    return isAnswering ? { ...stopped, state: "working", reason: null, sinceMs: lastMs } : recorded;
  }
  const since = { sinceMs: process.atMs, lastMs: Math.max(lastMs, process.atMs) };
  if (process.status === "waiting" && state !== "needs-input" && startedAtMs !== null)
    return { ...recorded, ...since, state: "needs-input", reason: "permission" };
  if (process.status === "idle" && state !== "ready")
    return { ...stopped, ...since, state: "ready", reason: "interrupted" };
  if (process.status === "busy" && startedAtMs === null)
    return { ...stopped, ...since, state: "working", reason: null };
  if (process.status === "busy" && state === "needs-input")
    return { ...recorded, ...since, state: "working", reason: null, sinceMs: startedAtMs ?? process.atMs };
  return recorded;
}
