/** Finds, starts, wakes and stops the background follower. Every hook loads this, so it must stay light. */

import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { amount, fields, name, parseJson } from "../../core/fields.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import { getErrorCode } from "../../platform/errors.js";
import { replaceFile } from "../../platform/files/atomic-file.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { isProcessGone, readMachineName, readProcessStat } from "../../platform/processes/inspect.js";
import { startInBackground } from "../../platform/processes/launch.js";
import type { Host } from "../host.js";
import { selectFollowerVariables } from "../host.js";

const FILES = {
  /** SQLite locks this file, so that only one follower runs. The system releases the lock if the process is killed. */
  lock: "lock",
  /**
   * The "claim" says which process has the lock, for callers that cannot afford to load SQLite. A follower exits once
   * the claim no longer names it.
   */
  claim: "process.json",
  /** Touched after a change that should not wait for the follower's next poll. */
  wake: "wake",
  /** The chats' statuses, from which the status line prints. */
  statuses: "statuses.json",
} as const;

export function followerFile(dataFolder: string, file: keyof typeof FILES): string {
  return join(dataFolder, "follower", FILES[file]);
}

export type RunningFollower = { readonly pid: number; readonly sinceMs: number };

/**
 * A claim that has not been touched for this long counts as dead, since a live follower touches it every few seconds.
 * This applies only where the system gives no start time for a process, so that a reused process id cannot be detected.
 */
const LONGEST_SILENCE_MS = MINUTE_MS;

/**
 * The follower that is running on this machine. One whose program has been replaced is about to exit, and does not
 * count.
 */
export function findFollower({ dataFolder, systemNow }: Host): RunningFollower | undefined {
  const path = followerFile(dataFolder, "claim");
  const claim = fields(parseJson(readTextOrEmpty(path)));
  const pid = amount(claim.pid);
  const startTicks = name(claim.startTicks);
  if (!pid || claim.machine !== readMachineName() || isProcessGone(pid, startTicks)) return undefined;
  if (!startTicks && systemNow() - modifiedAtMs(path) > LONGEST_SILENCE_MS) return undefined;
  if (claim.build !== identifyBuild(name(claim.program) ?? "")) return undefined;
  return { pid, sinceMs: amount(claim.sinceMs) ?? 0 };
}

/**
 * Records this process as the follower, and returns the claim's text, by which the follower later knows its own claim.
 */
export function writeClaim(host: Host, build: string | undefined, sinceMs: number): string {
  const { pid } = process;
  const { startTicks } = readProcessStat(pid);
  const program = followerProgram(host);
  const claim = JSON.stringify({ pid, startTicks, machine: readMachineName(), program, build, sinceMs });
  replaceFile(followerFile(host.dataFolder, "claim"), claim, { flush: false });
  return claim;
}

export function followerProgram({ programUrl }: Host): string {
  return fileURLToPath(new URL("follower.cjs", programUrl));
}

/**
 * A fingerprint that changes when the program is replaced. The modification time alone is not enough, since npm gives
 * every file that it unpacks the same time.
 */
export function identifyBuild(program: string): string | undefined {
  const stats = statSync(program, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.birthtimeMs} ${stats.mtimeMs}`;
}

/** Starts a follower in the background. If several start at once, all but one exit. */
export function startFollower(host: Host): void {
  const { dataFolder } = host;
  mkdirSync(dirname(followerFile(dataFolder, "lock")), { recursive: true, mode: 0o700 });
  startInBackground([followerProgram(host)], dataFolder, { ...selectFollowerVariables(host), NEM_HOME: dataFolder });
}

/** Makes the follower poll at once. It also marks the saved statuses as out of date. */
export function wakeFollower(dataFolder: string): void {
  try {
    writeFileSync(followerFile(dataFolder, "wake"), "\n", { mode: 0o600 });
  } catch (error) {
    // Without the folder, no follower has ever run.
    if (getErrorCode(error) !== "ENOENT") throw error;
  }
}

/**
 * Removes the follower's claim, so that it exits within seconds. Unlike a signal, this reaches a follower in another
 * container.
 */
export function stopFollower(dataFolder: string): void {
  rmSync(followerFile(dataFolder, "claim"), { force: true });
}

/** A file's modification time, or 0 if the file is not there. */
export function modifiedAtMs(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
