/** The file in which the background follower leaves each chat's status for the status line. */

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseJson } from "../../core/fields.js";
import { replaceFile } from "../../platform/files/atomic-file.js";
import { readDocumentOrEmpty } from "../../platform/files/optional-files.js";
import { configPath } from "../config/file.js";
import type { Host } from "../host.js";
import type { LiveStatus, TimeLeft } from "./chat-status.js";
import { findFollower, followerFile, modifiedAtMs, wakeFollower } from "./follower-process.js";

/** As much of a chat's status as the line shows. */
export type ShownStatus = Omit<LiveStatus, "running" | "written" | "forecast" | "process"> & {
  readonly chat: string;
  readonly project: string | null;
  readonly timeLeft: TimeLeft;
};

/** The follower's file of statuses. Its modification time is when the follower last found them current. */
type SavedStatuses = {
  readonly chats: readonly ShownStatus[];
  /** Set by a follower that exits with every chat at rest. The statuses then hold until one of these files changes. */
  readonly heldUntilChangeIn?: readonly string[];
};

/** `asOfMs` is the time up to which all news is in them. */
export function saveStatuses(dataFolder: string, saved: SavedStatuses, asOfMs: number): void {
  replaceFile(followerFile(dataFolder, "statuses"), JSON.stringify(saved), { flush: false, modifiedAtMs: asOfMs });
}

/** A follower that has not looked for this long is stuck, or the machine has just woken. */
const OLDEST_LOOK_MS = 5000;
/** Waiting for the follower's round costs no CPU time, where working the answer out takes a fifth of a second of it. */
const WAIT = { times: 40, eachMs: 20 };

/** Undefined if they are not current, or lack this chat. */
export async function readSavedStatuses(
  host: Host,
  chat: string,
  transcript = "",
): Promise<readonly ShownStatus[] | undefined> {
  const { dataFolder } = host;
  if (host.variables.NEM_NOW) return undefined;
  const path = followerFile(dataFolder, "statuses");
  const inputs = [transcript, configPath(dataFolder), followerFile(dataFolder, "wake")];
  const changedAtMs = Math.min(Math.max(...inputs.map(modifiedAtMs)), host.now());

  const isRunning = findFollower(host) !== undefined;
  const neededMs = isRunning ? Math.max(changedAtMs, host.now() - OLDEST_LOOK_MS) : changedAtMs;
  if (isRunning && modifiedAtMs(path) < neededMs) {
    wakeFollower(dataFolder);
    for (let waited = 0; waited < WAIT.times && modifiedAtMs(path) < neededMs; waited++) await sleep(WAIT.eachMs);
  }

  const lookedAtMs = modifiedAtMs(path);
  const saved = parseSaved(readDocumentOrEmpty(path));
  if (!saved || lookedAtMs < neededMs) return undefined;
  const isHeld = saved.heldUntilChangeIn?.every((file) => modifiedAtMs(file) <= lookedAtMs) ?? false;
  // The follower knows nothing of a transcript in an unusual place, if no hook has named it.
  const isKnown = saved.chats.some((status) => status.chat === chat) || !existsSync(transcript);
  return (isRunning || isHeld) && isKnown ? saved.chats : undefined;
}

/** A power cut can leave the file empty. */
function parseSaved(json: string): SavedStatuses | undefined {
  return parseJson(json) === undefined ? undefined : JSON.parse(json);
}
