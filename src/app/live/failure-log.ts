import { appendFileSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { explainError } from "../../platform/errors.js";
import { replaceFile } from "../../platform/files/atomic-file.js";
import type { Host } from "../host.js";

const LARGEST_LOG_BYTES = 32 * 1024;
const LINES_KEPT = 50;

export function failureLogPath(dataFolder: string): string {
  return join(dataFolder, "hook.log");
}

/** A hook may print nothing, and the follower has nowhere to print, so their failures go here. */
export function logFailure(
  { dataFolder, systemNow }: Host,
  command: "hook" | "statusline" | "follower",
  error: unknown,
): void {
  const path = failureLogPath(dataFolder);
  try {
    // The follower must not bring back a data folder that was deleted.
    if (command !== "follower") mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    const cause = explainError(error).replace(/\s+/g, " ").slice(0, 300);
    appendFileSync(path, `${new Date(systemNow()).toISOString()} ${command}: ${cause}\n`, { mode: 0o600 });
    if (statSync(path).size > LARGEST_LOG_BYTES)
      replaceFile(path, `${readLoggedFailures(dataFolder).slice(-LINES_KEPT).join("\n")}\n`);
  } catch {
    // There is nowhere left to say it.
  }
}

export function readLoggedFailures(dataFolder: string): string[] {
  const path = failureLogPath(dataFolder);
  return statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
}

/** Removes the failures whose text matches, as when it names what the user has forgotten. */
export function dropFailures(dataFolder: string, pattern: RegExp): void {
  const failures = readLoggedFailures(dataFolder);
  const kept = failures.filter((line) => !pattern.test(line));
  if (kept.length < failures.length) replaceFile(failureLogPath(dataFolder), kept.map((line) => `${line}\n`).join(""));
}
