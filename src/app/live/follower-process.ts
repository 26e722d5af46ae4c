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
  /** SQLite's lock on this file lets one follower run. The system takes it back from a process that is killed. */
  lock: "lock",
  /** Who holds the lock, for callers that cannot afford SQLite. The follower exits once this is no longer its own. */
  claim: "process.json",
  /** Touched when there is news that should not wait for the follower's next look. */
  wake: "wake",
  /** What the status line prints from. */
  statuses: "statuses.json",
} as const;

export function followerFile(dataFolder: string, file: keyof typeof FILES): string {
  return join(dataFolder, "follower", FILES[file]);
}

export type RunningFollower = { readonly pid: number; readonly sinceMs: number };

/** The follower touches its claim every few seconds. Where a process id can be reused unseen, only that proves it alive. */
const LONGEST_SILENCE_MS = MINUTE_MS;

/** The follower that runs on this machine, and is not on its way out. */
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

/** Says that this process is the follower, and gives the text that its claim must go on holding. */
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

/** Changes when the program is replaced. npm gives every file that it unpacks one modification time, so that will not do. */
export function identifyBuild(program: string): string | undefined {
  const stats = statSync(program, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.birthtimeMs} ${stats.mtimeMs}`;
}

/** If several start at once, all but one exit. */
export function startFollower(host: Host): void {
  const { dataFolder } = host;
  mkdirSync(dirname(followerFile(dataFolder, "lock")), { recursive: true, mode: 0o700 });
  startInBackground([followerProgram(host)], dataFolder, { ...selectFollowerVariables(host), NEM_HOME: dataFolder });
}

/** Has the follower look at once. It also marks what the follower last wrote as out of date. */
export function wakeFollower(dataFolder: string): void {
  try {
    writeFileSync(followerFile(dataFolder, "wake"), "\n", { mode: 0o600 });
  } catch (error) {
    // Without the folder, no follower has ever run.
    if (getErrorCode(error) !== "ENOENT") throw error;
  }
}

/** It exits within seconds. No signal is sent, so this also reaches a follower in another container. */
export function stopFollower(dataFolder: string): void {
  rmSync(followerFile(dataFolder, "claim"), { force: true });
}

/** 0 for a file that is not there. */
export function modifiedAtMs(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
