/** What `nem run` saw of a command from outside, and what that adds to the agent's own account. */

import { format, MINUTE_MS } from "../time/durations.js";
import type { Verdict } from "./verdict.js";
import { makeVerdict, withProof } from "./verdict.js";

/** Holds the run's id, for the hooks and the processes below it. */
export const RUN_VARIABLE = "NEM_RUN";

/** How often nem notes that it is still watching. */
export const HEARTBEAT_MS = MINUTE_MS;

type Process = { readonly pid: number; readonly startTicks?: string };

/** It has no command line. */
export type WrappedRun = {
  readonly id: string;
  readonly name: string | null;
  readonly project: string | null;
  readonly cwd: string | null;
  /** The key of the repository's remote, by which a job is still known in a fresh clone. */
  readonly remote?: number | null;
  /** By the clock as it stood at `seenAtMs`, so that the two give its length. */
  readonly startedAtMs: number;
  /** If the clock was set during the run: what must be added to a time from each earlier setting. */
  readonly clockShiftsMs?: readonly number[];
  /** When nem was last known to be watching it. Once it has an `exit`, this is its end. */
  readonly seenAtMs: number;
  readonly everyMs: number | null;
  /** The process of nem itself. */
  readonly watcher: Process & { readonly machine: string };
  /** The command's, which can outlive a nem that is killed. */
  readonly command?: Process;
  /** Those that its output or its processes have named. */
  readonly chats: readonly string[];
  readonly exit: Exit | null;
  /** It hit a limit, and `--wait-for-limit` has run it again. */
  readonly isRerun?: true;
  /** `nem runs --retire` has said that no other is to follow. */
  readonly isRetired?: true;
};

export type Exit = {
  /** As a shell gives it: 128 more than the number of a signal, and 127 for no such program. */
  readonly code: number;
  readonly signal?: string;
  /** What made nem end it, or `start` if it could not be started. */
  readonly endedBy?: "timeout" | "silence" | "signal" | "start";
  readonly afterMs?: number;
};

/** Two accounts of one run. What has once been seen is not taken back, so the order of imports does not matter. */
export function mergeWrappedRuns(a: WrappedRun, b: WrappedRun): WrappedRun {
  const ageMs = ({ startedAtMs, seenAtMs }: WrappedRun): number => seenAtMs - startedAtMs;
  const later = a.exit && !b.exit ? a : b.exit && !a.exit ? b : ageMs(a) > ageMs(b) ? a : b;
  return {
    ...later,
    chats: [...new Set([...a.chats, ...b.chats])],
    isRerun: a.isRerun ?? b.isRerun,
    isRetired: a.isRetired ?? b.isRetired,
  };
}

/** The earliest time that anything written during the run can bear. */
export function earliestTimestampMs({ startedAtMs, clockShiftsMs = [] }: WrappedRun): number {
  return startedAtMs - Math.max(0, ...clockShiftsMs);
}

/** The statuses of `timeout`, and of a shell whose command got SIGHUP, SIGINT, SIGKILL or SIGTERM. */
const KILLED = new Set([124, 129, 130, 137, 143]);

const NO_SUCH_PROGRAM = 127;

/** `own` is the verdict on the last agent run inside it. An agent that has named its trouble knows best. */
export function judgeExit({ code, signal, endedBy, afterMs = 0 }: Exit, own: Verdict | undefined): Verdict | undefined {
  if (endedBy === "start")
    return makeVerdict(
      "failed",
      "confirmed",
      `The command could not be started${code === NO_SUCH_PROGRAM ? ": there is no such program. Check the job's PATH" : ""}.`,
    );
  if (endedBy === "silence")
    return makeVerdict("hung", "confirmed", `Nothing moved for ${format(afterMs)}, so nem ended the run.`);
  const stall = own?.kind === "background-shell" ? undefined : own;
  if (stall && stall.certainty !== "quiet" && stall.reason !== "killed" && !endedBy) return stall;
  const isKilled = endedBy !== undefined || signal !== undefined || KILLED.has(code);
  const proof =
    endedBy === "timeout"
      ? `nem ended the command at its timeout of ${format(afterMs)}`
      : signal
        ? `the command was ended by ${signal}`
        : `the command exited with status ${code}`;
  if (stall) {
    const reason = isKilled
      ? "killed"
      : code !== 0 && stall.reason === "killed" && stall.certainty === "quiet"
        ? "failed"
        : stall.reason;
    // A script may have left its agent running in the background.
    const certainty = code === 0 && !isKilled && stall.certainty === "quiet" ? "likely" : "confirmed";
    const kind = stall.kind === stall.reason ? reason : stall.kind;
    return { ...stall, kind, reason, certainty, evidence: withProof(stall.evidence, proof) };
  }
  const sentence = `${proof.replace(/^the/, "The")}.`;
  return isKilled
    ? makeVerdict("killed", "confirmed", sentence)
    : code === 0
      ? own
      : makeVerdict("failed", "confirmed", sentence);
}

/** A run is missed once it is this share of its period late. */
const GRACE = 1 / 4;

export type Schedule = { readonly everyMs: number; readonly lateAtMs: number };

/** How often a job is due, and when its next run becomes overdue. `runs` are the job's, oldest first. */
export function findSchedule(runs: readonly WrappedRun[]): Schedule | undefined {
  // A run by hand, with no --every, keeps the schedule.
  const decisive = runs.findLast(({ everyMs, isRetired }) => everyMs || isRetired);
  const last = runs.at(-1);
  if (!last || !decisive?.everyMs || decisive.isRetired) return undefined;
  return { everyMs: decisive.everyMs, lateAtMs: last.startedAtMs + decisive.everyMs * (1 + GRACE) };
}
