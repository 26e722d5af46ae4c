/** What an agent's process adds to a chat's events: a crash, a closed window, an Esc, an approval, a prompt with no hook. */

import type { Evidence } from "./evidence.js";
import { HOOK_DELAY_MS, isBusyState, SAME_MOMENT_MS } from "./state.js";

/** A process that shows a chat to the person. It has `leftAtMs` once it has gone on to another chat. */
export type Terminal = { readonly pid: number; readonly leftAtMs?: number };

/** What an agent's process last said of itself, and whether it has gone since without taking that back. */
export type ProcessStatus = {
  /**
   * `typed-command` is busy with a shell command of the person's own, or with the model's answer to it. `open` says only
   * that the process took the chat up at `atMs`, which is 0 if that is not known.
   */
  readonly status: "busy" | "waiting" | "idle" | "typed-command" | "open";
  /** What it is waiting for, if not for a permission. */
  readonly asks?: "question";
  readonly atMs: number;
  readonly isGone: boolean;
  /** The process at which the person sits. Known for one on this machine. */
  readonly pid?: number;
  /** The id of its pane in tmux. */
  readonly pane?: string;
  /** The process that runs the chat, which may be a server that terminals share. Known for one on this machine. */
  readonly host?: number;
  /** The running terminals of which one may show the chat. Empty if its terminal has gone. */
  readonly terminals?: readonly Terminal[];
  /** When a terminal last took the chat up. */
  readonly attachedAtMs?: number;
  /** The agent's folder, where its source looks for an approval. */
  readonly home?: string;
  /** The person has answered every request for permission. */
  readonly hasAnswers?: boolean;
};

export function isAlive(process: ProcessStatus | undefined): boolean {
  return process?.isGone === false && (process.pid ?? process.host) !== undefined;
}

/** Keeps those of a chat's possible terminals that hooks have named since it was taken up. */
export function narrowTerminals(process: ProcessStatus, { terminals: notes = [] }: Evidence): ProcessStatus {
  if (!process.terminals) return process;
  const current = notes.filter(({ atMs }) => atMs >= (process.attachedAtMs ?? 0));
  const isNamed = (pid: number): boolean => current.every(({ pids }) => pids.includes(pid));
  // The chat was prompted from another client, such as the desktop app, or finished after its terminal had gone.
  if (current[0] && !current[0].pids.some(isNamed)) return { ...process, terminals: undefined };
  const terminals = process.terminals.filter(({ pid }) => isNamed(pid));
  const [only, ...others] = terminals;
  return { ...process, terminals, pid: others.length === 0 ? only?.pid : undefined };
}

export function withProcess(recorded: Evidence, process: ProcessStatus | undefined, nowMs: number): Evidence {
  if (!process || recorded.state === "ended" || process.atMs > nowMs) return recorded;
  if (process.isGone) {
    // One that tells of each turn would have told of a later one, so such a turn is another process's.
    const isOfAnother = (recorded.startedAtMs ?? recorded.sinceMs) > process.atMs + SAME_MOMENT_MS;
    return isOfAnother && process.status !== "open" ? recorded : afterExit(recorded);
  }
  return process.status === "open" ? withOpenChat(recorded, process, nowMs) : withOwnWord(recorded, process);
}

function stop(recorded: Evidence): Evidence {
  return { ...recorded, startedAtMs: null, resetsAtMs: undefined, delegatedMs: undefined };
}

function afterExit(recorded: Evidence): Evidence {
  return recorded.state === "ready" || recorded.isHeadless || recorded.isTurnOver
    ? { ...stop(recorded), state: "ended", reason: null }
    : { ...stop(recorded), state: "ready", reason: "crashed", sinceMs: recorded.lastMs };
}

function interruptAt(recorded: Evidence, atMs: number): Evidence {
  const lastMs = Math.max(recorded.lastMs, atMs);
  return { ...stop(recorded), state: "ready", reason: "interrupted", sinceMs: atMs, lastMs };
}

function goOnAt(recorded: Evidence, atMs: number): Evidence {
  const lastMs = Math.max(recorded.lastMs, atMs);
  return { ...recorded, state: "working", reason: null, sinceMs: recorded.startedAtMs ?? atMs, lastMs };
}

/** A chat that was left is let go of after a minute. One that is still open after this was only looked away from. */
const LEFT_FOR_MS = 90_000;

/** For a process that has the chat open, and says no more. */
function withOpenChat(recorded: Evidence, { atMs, terminals, hasAnswers }: ProcessStatus, nowMs: number): Evidence {
  let seen = recorded;
  // A turn from before the process took the chat up died with the one before.
  if (atMs > recorded.lastMs && recorded.state !== "ready") seen = interruptAt(recorded, atMs);
  else if (hasAnswers) seen = goOnAt(recorded, recorded.evidenceMs);
  if (!terminals) return seen;
  // A server works on with no terminal, but nobody can answer it until the chat is resumed.
  if (terminals.length === 0) return isBusyState(seen.state) ? seen : afterExit(seen);
  const isLeft =
    seen.state === "ready" &&
    terminals.every(({ leftAtMs = 0 }) => leftAtMs > Math.max(seen.sinceMs, nowMs - LEFT_FOR_MS));
  return isLeft ? afterExit(seen) : seen;
}

/** For a process that says what it is doing. */
function withOwnWord(recorded: Evidence, process: ProcessStatus): Evidence {
  const { state, startedAtMs, evidenceMs, lastMs, requests } = recorded;
  const { status, atMs } = process;
  if (status === "waiting" && state === "needs-input") return withSameRequest(recorded, process);
  // The result of a call that ran in parallel is later news, but none of the request.
  if (status === "busy" && requests?.open.every((request) => request.atMs < atMs)) return goOnAt(recorded, atMs);
  if (atMs <= evidenceMs) return recorded;
  if (status === "typed-command") {
    // The command's time is the person's. Its output reaches the transcript when the model is asked.
    const isAnswering = startedAtMs === null && lastMs > atMs;
    return isAnswering ? goOnAt(stop(recorded), lastMs) : recorded;
  }
  if (status === "waiting" && startedAtMs !== null) {
    const reason = process.asks ?? "permission";
    return { ...recorded, state: "needs-input", reason, sinceMs: atMs, lastMs: Math.max(lastMs, atMs) };
  }
  if (status === "idle" && state !== "ready") return interruptAt(recorded, atMs);
  if (status === "busy" && startedAtMs === null) return goOnAt(stop(recorded), atMs);
  return status === "busy" && state === "needs-input" ? goOnAt(recorded, atMs) : recorded;
}

/** The process and a hook each tell of a request. Whichever came first dates it, so that it stays one request. */
function withSameRequest(recorded: Evidence, { atMs }: ProcessStatus): Evidence {
  const { requests } = recorded;
  // The process began to wait anew, so the requests from before have been approved.
  const open = requests?.open.filter((request) => request.atMs > atMs - HOOK_DELAY_MS) ?? [];
  const askedAtMs = requests ? (open[0]?.atMs ?? atMs) : recorded.sinceMs;
  return { ...recorded, requests: requests && { ...requests, open }, sinceMs: Math.min(atMs, askedAtMs) };
}
