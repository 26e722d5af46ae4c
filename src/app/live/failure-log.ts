/**
 * `hook.log`. A hook must print nothing and the follower has nowhere to print, so their failures go here, for `nem
 * doctor`.
 */

import { appendFileSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { explainError } from "../../platform/errors.js";
import { replaceFile } from "../../platform/files/atomic-file.js";
import type { Host } from "../host.js";

const LARGEST_LOG_BYTES = 32 * 1024;
const LINES_KEPT = 50;
const LONGEST_CAUSE = 300;

export function failureLogPath(dataFolder: string): string {
  return join(dataFolder, "hook.log");
}

/** Appends one line to the log, and cuts the log back when it grows too large. It never throws. */
export function logFailure(
  { dataFolder, systemNow }: Host,
  command: "hook" | "statusline" | "follower",
  error: unknown,
): void {
  const path = failureLogPath(dataFolder);
  try {
    // The follower must not bring back a data folder that was deleted.
    if (command !== "follower") mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    const cause = explainError(error).replace(/\s+/g, " ").slice(0, LONGEST_CAUSE);
    appendFileSync(path, `${new Date(systemNow()).toISOString()} ${command}: ${cause}\n`, { mode: 0o600 });
    if (statSync(path).size > LARGEST_LOG_BYTES)
      replaceFile(path, `${readLoggedFailures(dataFolder).slice(-LINES_KEPT).join("\n")}\n`);
  } catch {
    // The log is the last place to report a failure, and a hook must not fail because of it.
  }
}

export function readLoggedFailures(dataFolder: string): string[] {
  const path = failureLogPath(dataFolder);
  return statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

/** Removes the lines that match, such as those that name a chat or project which the user has forgotten. */
export function dropFailures(dataFolder: string, pattern: RegExp): void {
  const failures = readLoggedFailures(dataFolder);
  const kept = failures.filter((line) => !pattern.test(line));
  if (kept.length < failures.length) replaceFile(failureLogPath(dataFolder), kept.map((line) => `${line}\n`).join(""));
}
