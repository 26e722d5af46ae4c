/**
 * What an agent's process adds to a chat's events: a crash, a closed window, an Esc, an approval, a prompt with no
 * hook.
 */

import type { Evidence } from "./evidence.js";
import { HOOK_DELAY_MS, isBusyState, SAME_MOMENT_MS } from "./state.js";

/** A process that shows a chat to the person. `leftAtMs` is when it went on to another chat, if it has. */
export type Terminal = { readonly pid: number; readonly leftAtMs?: number };

/** What an agent's process last said of itself, and whether it has exited since without taking that back. */
export type ProcessStatus = {
  /**
   * `typed-command` is busy with a shell command of the person's own, or with the model's answer to it. `open` says
   * only that the process took the chat up at `atMs`, which is 0 if that is not known.
   */
  readonly status: "busy" | "waiting" | "idle" | "typed-command" | "open";
  /** What a `waiting` process waits for, if not for a permission. */
  readonly asks?: "question";
  readonly atMs: number;
  readonly isGone: boolean;
  /** The id of the process at which the person sits. Known only for a process on this machine. */
  readonly pid?: number;
  /** The id of the process's pane in tmux. */
  readonly pane?: string;
  /**
   * The id of the process that runs the chat, which may be a server that terminals share. Known only on this machine.
   */
  readonly host?: number;
  /** The running terminals of which one may show the chat. Empty if the chat's terminal has gone. */
  readonly terminals?: readonly Terminal[];
  /** When a terminal last took the chat up. */
  readonly attachedAtMs?: number;
  /** The agent's own folder, in which nem looks for the record of an approval. */
  readonly home?: string;
  /** The person has answered every request for permission. */
  readonly hasAnswers?: boolean;
};

/**
 * A server closes a chat a minute after its terminal left it. A chat still open after this was only looked away from.
 */
const LEFT_FOR_MS = 90_000;

/** Whether the chat's process is known to be running. */
export function isAlive(process: ProcessStatus | undefined): boolean {
  return process?.isGone === false && (process.pid ?? process.host) !== undefined;
}

/** Keeps only the terminals that every hook has named since a terminal took the chat up. */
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
  // A process that reports its status would have reported a later turn, so that turn is another process's.
  const isOfAnotherProcess = (evidence.startedAtMs ?? evidence.sinceMs) > process.atMs + SAME_MOMENT_MS;
  return isOfAnotherProcess ? evidence : afterExit(evidence);
}

/** `withProcess` for a running process that has the chat open, and says no more. */
function withOpenChat(recorded: Evidence, { atMs, terminals, hasAnswers }: ProcessStatus, nowMs: number): Evidence {
  let evidence = recorded;
  // A turn from before this process took the chat up died with the previous process.
  if (atMs > recorded.lastMs && recorded.state !== "ready") evidence = interruptAt(recorded, atMs);
  else if (hasAnswers) evidence = resumeAt(recorded, recorded.evidenceMs);
  if (!terminals) return evidence;

  // A server works on with no terminal, but nobody can answer it until the chat is resumed.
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
  // Going busy after every open request shows an approval, even if a parallel call's result is newer evidence.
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

/** The process and a hook both tell of a request. The earlier of the two dates it, so that it stays one request. */
function withSameRequest(evidence: Evidence, { atMs }: ProcessStatus): Evidence {
  const { requests } = evidence;
  if (!requests) return { ...evidence, requests, sinceMs: Math.min(atMs, evidence.sinceMs) };
  // The process began to wait anew at `atMs`, so the requests from before then have been approved.
  const open = requests.open.filter((request) => request.atMs > atMs - HOOK_DELAY_MS);
  return { ...evidence, requests: { ...requests, open }, sinceMs: Math.min(atMs, open[0]?.atMs ?? atMs) };
}

/** Clears what held only while a turn, its subagents or its wait for a limit went on. */
function withoutTurn(evidence: Evidence): Evidence {
  return { ...evidence, startedAtMs: null, resetsAtMs: undefined, delegatedMs: undefined };
}

/** A chat whose process has gone has ended, or has crashed if a person's turn was still under way. */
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
