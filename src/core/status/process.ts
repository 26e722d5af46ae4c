/**
 * Corrects a chat's status by the state of the agent's process. The process reveals what the events miss: a crash, a
 * closed window, an Esc, an approval, or a prompt that fired no hook.
 */

import type { Evidence } from "./evidence.js";
import { HOOK_DELAY_MS, isBusyState, SAME_MOMENT_MS } from "./state.js";

/** A process that shows a chat to the person. `leftAtMs` is when it went on to another chat, if it has. */
export type Terminal = { readonly pid: number; readonly leftAtMs?: number };

/**
 * The status that an agent's process last reported. `isGone` is true if the process has exited since and left that
 * report behind.
 */
export type ProcessStatus = {
  /**
   * `typed-command` means that the process is running a shell command that the person typed, or that the model is
   * answering its output. `open` means only that the process opened the chat at `atMs`, which is 0 if the time is
   * unknown.
   */
  readonly status: "busy" | "waiting" | "idle" | "typed-command" | "open";
  /** What a `waiting` process waits for, if not for a permission. */
  readonly asks?: "question";
  readonly atMs: number;
  readonly isGone: boolean;
  /** The id of the process in the person's terminal. Known only for a process on this machine. */
  readonly pid?: number;
  /** The id of the process's pane in tmux. */
  readonly pane?: string;
  /**
   * The id of the process that runs the chat, which may be a server that terminals share. Known only on this machine.
   */
  readonly host?: number;
  /** The running terminals that may be showing the chat. Empty if the chat's terminal has closed. */
  readonly terminals?: readonly Terminal[];
  /** When a terminal last opened the chat. */
  readonly attachedAtMs?: number;
  /** The agent's own folder, in which nem looks for the record of an approval. */
  readonly home?: string;
  /** The person has answered every request for permission. */
  readonly hasAnswers?: boolean;
};

/**
 * A shared server closes a chat a minute after its terminal has left it. For this long, a chat that was left counts as
 * ended. If it is still open after that, the person only switched away from it.
 */
const LEFT_FOR_MS = 90_000;

/** Whether the chat's process is known to be running. */
export function isAlive(process: ProcessStatus | undefined): boolean {
  return process?.isGone === false && (process.pid ?? process.host) !== undefined;
}

/**
 * Narrows the list of terminals that may show the chat to those that every hook has listed since a terminal last opened
 * it.
 */
export function narrowTerminals(process: ProcessStatus, { terminals: notes = [] }: Evidence): ProcessStatus {
  if (!process.terminals) return process;
  const currentNotes = notes.filter(({ atMs }) => atMs >= (process.attachedAtMs ?? 0));
  const isNamedByAll = (pid: number): boolean => currentNotes.every(({ pids }) => pids.includes(pid));
  // With no terminal in common, the chat was prompted from another client, such as the desktop app, or it finished
  // after its terminal had gone.
  if (currentNotes[0] && !currentNotes[0].pids.some(isNamedByAll)) return { ...process, terminals: undefined };
  const terminals = process.terminals.filter(({ pid }) => isNamedByAll(pid));
  return { ...process, terminals, pid: terminals.length === 1 ? terminals[0]?.pid : undefined };
}

/** Corrects a chat's evidence by what its process shows. */
export function withProcess(evidence: Evidence, process: ProcessStatus | undefined, nowMs: number): Evidence {
  if (!process || evidence.state === "ended" || process.atMs > nowMs) return evidence;
  if (process.status === "open") {
    return process.isGone ? afterExit(evidence) : withOpenChat(evidence, process, nowMs);
  }
  if (!process.isGone) return withReportedStatus(evidence, process);
  // The process has exited. It would have reported any turn that it began, so a turn that began after its last report
  // belongs to another process.
  const isOfAnotherProcess = (evidence.startedAtMs ?? evidence.sinceMs) > process.atMs + SAME_MOMENT_MS;
  return isOfAnotherProcess ? evidence : afterExit(evidence);
}

/** `withProcess` for a running process that is known to have the chat open, but reports no status. */
function withOpenChat(recorded: Evidence, { atMs, terminals, hasAnswers }: ProcessStatus, nowMs: number): Evidence {
  let evidence = recorded;
  // A turn that was open before this process opened the chat died with the previous process.
  if (atMs > recorded.lastMs && recorded.state !== "ready") evidence = interruptAt(recorded, atMs);
  else if (hasAnswers) evidence = resumeAt(recorded, recorded.evidenceMs);
  if (!terminals) return evidence;

  // A shared server keeps working after its terminal has closed. Once the chat needs the person it counts as exited,
  // because nobody can answer until the chat is resumed.
  if (terminals.length === 0) return isBusyState(evidence.state) ? evidence : afterExit(evidence);
  if (evidence.state !== "ready") return evidence;
  const leftAfterMs = Math.max(evidence.sinceMs, nowMs - LEFT_FOR_MS);
  const haveAllLeft = terminals.every(({ leftAtMs = 0 }) => leftAtMs > leftAfterMs);
  return haveAllLeft ? afterExit(evidence) : evidence;
}

/** `withProcess` for a running process that says what it is doing. */
function withReportedStatus(evidence: Evidence, process: ProcessStatus): Evidence {
  const { state, startedAtMs, evidenceMs, lastMs, requests } = evidence;
  const { status, atMs } = process;
  if (status === "waiting" && state === "needs-input") return withSameRequest(evidence, process);
  // If the process became busy after the last open request, the requests were approved. That is so even if the result
  // of a parallel call is newer than the process's report.
  if (status === "busy" && requests?.open.every((request) => request.atMs < atMs)) return resumeAt(evidence, atMs);
  if (atMs <= evidenceMs) return evidence;

  const isInTurn = startedAtMs !== null;
  if (status === "typed-command") {
    // The command's time is the person's. Its output reaches the transcript only when the model is asked to answer it.
    const isAnswering = !isInTurn && lastMs > atMs;
    return isAnswering ? resumeAt(withoutTurn(evidence), lastMs) : evidence;
  }
  if (status === "waiting" && isInTurn) {
    const reason = process.asks ?? "permission";
    return { ...evidence, state: "needs-input", reason, sinceMs: atMs, lastMs: Math.max(lastMs, atMs) };
  }
  if (status === "idle" && state !== "ready") return interruptAt(evidence, atMs);
  if (status === "busy" && !isInTurn) return resumeAt(withoutTurn(evidence), atMs);
  if (status === "busy" && state === "needs-input") return resumeAt(evidence, atMs);
  return evidence;
}

/**
 * Used when both the process and the chat's events show that the person is being asked. The earlier of their two times
 * is kept, so that the request does not look like a new one.
 */
function withSameRequest(evidence: Evidence, { atMs }: ProcessStatus): Evidence {
  const { requests } = evidence;
  if (!requests) return { ...evidence, requests, sinceMs: Math.min(atMs, evidence.sinceMs) };
  // The process began to wait anew at `atMs`, so the requests from before then have been approved.
  const open = requests.open.filter((request) => request.atMs > atMs - HOOK_DELAY_MS);
  return { ...evidence, requests: { ...requests, open }, sinceMs: Math.min(atMs, open[0]?.atMs ?? atMs) };
}

/**
 * Clears the fields that apply only while a turn is running, its subagents are working, or it waits for a usage limit
 * to reset.
 */
function withoutTurn(evidence: Evidence): Evidence {
  return { ...evidence, startedAtMs: null, resetsAtMs: undefined, delegatedMs: undefined };
}

/**
 * The evidence for a chat whose process has exited. The chat has `crashed` if an interactive turn was still under way,
 * and has otherwise `ended`.
 */
function afterExit(evidence: Evidence): Evidence {
  if (evidence.state === "ready" || evidence.isHeadless || evidence.isTurnOver) {
    return { ...withoutTurn(evidence), state: "ended", reason: null };
  }
  return { ...withoutTurn(evidence), state: "ready", reason: "crashed", sinceMs: evidence.lastMs };
}

function interruptAt(evidence: Evidence, atMs: number): Evidence {
  const lastMs = Math.max(evidence.lastMs, atMs);
  return { ...withoutTurn(evidence), state: "ready", reason: "interrupted", sinceMs: atMs, lastMs };
}

function resumeAt(evidence: Evidence, atMs: number): Evidence {
  const lastMs = Math.max(evidence.lastMs, atMs);
  return { ...evidence, state: "working", reason: null, sinceMs: evidence.startedAtMs ?? atMs, lastMs };
}
