/** What `nem run`, the wrapper, saw of a command from outside, and what that adds to the agent's own records. */

import { MINUTE_MS } from "../time/durations.js";
import { type CommandEnd, isNote, makeVerdict, type Requirement, type StallEvidence, type Verdict } from "./verdict.js";

/** The environment variable that gives the wrapped run's id to the command, its hooks and its other child processes. */
export const RUN_VARIABLE = "NEM_RUN";

/** How often the wrapper records that it is still alive. */
export const HEARTBEAT_MS = MINUTE_MS;

type Process = { readonly pid: number; readonly startTicks?: string };

/** The wrapper's record of one start of a command. It is stored as JSON, and never holds the command line. */
export type WrappedRun = {
  readonly id: string;
  readonly name: string | null;
  readonly project: string | null;
  readonly cwd: string | null;
  /** The key of the repository's remote, by which a job is still known in a fresh clone. */
  readonly remote?: number | null;
  /**
   * When the run started. If the system clock was changed during the run, this time is shifted to match the clock at
   * `seenAtMs`, so that `seenAtMs - startedAtMs` is always the run's true length.
   */
  readonly startedAtMs: number;
  /**
   * Present if the system clock was changed during the run. It has one offset for each earlier setting of the clock.
   * Adding the offset to a timestamp taken under that setting converts it to the clock at `seenAtMs`.
   */
  readonly clockShiftsMs?: readonly number[];
  /** When the wrapper was last known to be alive. If there is an `exit`, this is the run's end. */
  readonly seenAtMs: number;
  /** How often the job is due, from `--every`. */
  readonly everyMs: number | null;
  /**
   * The `nem run` process itself (the wrapper), and the machine that it runs on. It has nothing to do with `nem watch`.
   */
  readonly watcher: Process & { readonly machine: string };
  /** The command's process, which can outlive a wrapper that is killed. */
  readonly command?: Process;
  /** The chats that the command's output or its processes have named. */
  readonly chats: readonly string[];
  readonly exit: Exit | null;
  /** The run hit a limit, and `--wait-for-limit` has started the command again. */
  readonly isRerun?: true;
  /** `nem runs --retire` has said that no further run of the job is expected. */
  readonly isRetired?: true;
  /** The record came from another store, which alone hears of the run's end and of the job's later runs. */
  readonly isCopy?: true;
};

export type Exit = {
  /** The status as a shell gives it: 128 more than the number of a signal, and 127 for no such program. */
  readonly code: number;
  readonly signal?: string;
  /** Why the wrapper ended the command, or `start` if the command could not be started. */
  readonly endedBy?: "timeout" | "silence" | "signal" | "start";
  /** The limit that was reached, for `timeout` and `silence`. */
  readonly afterMs?: number;
  /** What `--must` demanded, if the command did not do it. */
  readonly unmet?: Requirement;
  /** Git failed after the command, so it is not known whether `--must` was met. */
  readonly isRequirementUnchecked?: true;
};

/**
 * Merges two records of one run. The later record wins, but the chats and flags of both are kept, so the order of
 * imports does not matter.
 */
export function mergeWrappedRuns(a: WrappedRun, b: WrappedRun): WrappedRun {
  return {
    ...pickLaterRecord(a, b),
    chats: [...new Set([...a.chats, ...b.chats])],
    isRerun: a.isRerun ?? b.isRerun,
    isRetired: a.isRetired ?? b.isRetired,
    // A store's own run stays its own when it comes back in a merge.
    isCopy: a.isCopy && b.isCopy,
  };
}

/**
 * Picks the later of two records of one run. It compares the elapsed time in each and not their timestamps, because the
 * system clock may have been changed between the two.
 */
function pickLaterRecord(a: WrappedRun, b: WrappedRun): WrappedRun {
  if (a.exit && !b.exit) return a;
  if (b.exit && !a.exit) return b;
  return a.seenAtMs - a.startedAtMs > b.seenAtMs - b.startedAtMs ? a : b;
}

/** The earliest timestamp that anything written during the run can have. */
export function earliestTimestampMs({ startedAtMs, clockShiftsMs = [] }: WrappedRun): number {
  return startedAtMs - Math.max(0, ...clockShiftsMs);
}

/** The status of `timeout`, and those of a shell whose command got SIGHUP, SIGINT, SIGKILL or SIGTERM. */
const KILLED_STATUSES = new Set([124, 129, 130, 137, 143]);

const NO_SUCH_PROGRAM_STATUS = 127;

/** The verdict on a command that has exited. `agentVerdict` is the verdict on the last agent run inside the command. */
export function judgeExit(exit: Exit, agentVerdict: Verdict | undefined): Verdict | undefined {
  const { code, endedBy, afterMs = 0, unmet } = exit;
  if (endedBy === "start") {
    const isProgramMissing = code === NO_SUCH_PROGRAM_STATUS;
    return makeVerdict("failed", "confirmed", { type: "not-started", isProgramMissing });
  }
  if (endedBy === "silence") return makeVerdict("hung", "confirmed", { type: "silence", afterMs });

  const stall = agentVerdict && !isNote(agentVerdict) ? agentVerdict : undefined;
  const badExit: StallEvidence = { type: "bad-exit", end: toCommandEnd(exit) };
  if (endedBy === "timeout") {
    // An agent records nem's own signal as an interrupt, which says nothing new.
    const verdict = stall && stall.evidence.type !== "interrupted" ? addExitToStall(stall, exit) : undefined;
    return { ...(verdict ?? makeVerdict("killed", "confirmed", badExit)), kind: "timeout" };
  }
  if (stall) return addExitToStall(stall, exit);
  if (wasKilled(exit)) return makeVerdict("killed", "confirmed", badExit);
  if (code !== 0) return makeVerdict("failed", "confirmed", badExit);
  if (unmet) return makeVerdict("unmet", "confirmed", { type: "requirement-unmet", requirement: unmet });
  if (exit.isRequirementUnchecked) return makeVerdict("unmet", "likely", { type: "requirement-unchecked" });
  return agentVerdict;
}

function addExitToStall(stall: Verdict, exit: Exit): Verdict {
  const wasQuiet = stall.certainty === "quiet";
  // If the agent's own records already explain the stall, that verdict is kept, unless the wrapper ended the command.
  if (!wasQuiet && stall.reason !== "killed" && !exit.endedBy) return stall;

  let { reason } = stall;
  if (wasKilled(exit)) reason = "killed";
  else if (wasQuiet && reason === "killed" && exit.code !== 0) reason = "failed";
  // A script that exits with 0 may have left its agent running in the background.
  const mayStillRun = wasQuiet && isCleanExit(exit);
  return {
    ...stall,
    kind: stall.kind === stall.reason ? reason : stall.kind,
    reason,
    certainty: mayStillRun ? "likely" : "confirmed",
    proof: toCommandEnd(exit),
  };
}

/** Whether the command exited with 0 of its own accord. */
export function isCleanExit(exit: Exit): boolean {
  return exit.code === 0 && !wasKilled(exit);
}

function wasKilled({ code, signal, endedBy }: Exit): boolean {
  return endedBy !== undefined || signal !== undefined || KILLED_STATUSES.has(code);
}

function toCommandEnd({ code, signal, endedBy, afterMs = 0 }: Exit): CommandEnd {
  if (endedBy === "timeout") return { type: "timeout", afterMs };
  return signal ? { type: "signal", signal } : { type: "exit-status", code };
}

/** A run is missed once it is late by this share of the job's period. */
const GRACE_SHARE = 1 / 4;

/** How often a job is due, and when its next run becomes overdue. */
export type Schedule = { readonly everyMs: number; readonly lateAtMs: number };

/** Finds a job's schedule from its runs, which are oldest first. Undefined if no further run is expected. */
export function findSchedule(runs: readonly WrappedRun[]): Schedule | undefined {
  // A run by hand, with no --every, keeps the schedule that an earlier run set.
  const setter = runs.findLast(({ everyMs, isRetired }) => everyMs || isRetired);
  const last = runs.at(-1);
  if (!last || !setter?.everyMs || setter.isRetired) return undefined;
  return { everyMs: setter.everyMs, lateAtMs: last.startedAtMs + setter.everyMs * (1 + GRACE_SHARE) };
}
