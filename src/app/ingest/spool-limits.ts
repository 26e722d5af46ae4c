/**
 * Spools the usage limits that the status line receives. That runs every few seconds in every open chat, so this file
 * does not load the store.
 */

import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { amount, type Fields, list, name, parseFields } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { DAY_MS } from "../../core/time/durations.js";
import { listFolder, replaceFile } from "../../platform/files/atomic-file.js";
import { readStatusLineLimits } from "../../sources/claude-code/hooks.js";
import { locate } from "../../sources/repository.js";
import { isExcluded } from "../config/exclusion.js";
import { salvageConfig } from "../config/file.js";
import type { Host } from "../host.js";
import { spool } from "./spool.js";

/** What a chat's status line last reported. It is kept to tell new figures from repeated ones. */
type LastLimits = {
  /** The chat's total time in API requests, which grows with each response. */
  readonly apiMs: number;
  /** A hash of each limit's figures. */
  readonly figures: readonly unknown[];
};

/** The folder with a file of `LastLimits` for each chat. */
const LAST_LIMITS_FOLDER = "limits";

/**
 * How long the file of an inactive chat is kept. By then even the longest limit has reset, so if the chat repeats its
 * old figures, they are not shown.
 */
const LAST_LIMITS_KEPT_MS = 8 * DAY_MS;

export function lastLimitsPath(dataFolder: string, chat: string): string {
  return join(dataFolder, LAST_LIMITS_FOLDER, `${hashKey(chat)}.json`);
}

/**
 * Spools the usage limits in a status line's payload, unless they only repeat the figures that the chat last reported.
 */
export function spoolLimits(host: Host, payload: Fields): void {
  try {
    spoolNewLimits(host, payload);
  } catch {
    // A full disk must not break the status line. The figures still count as new at the next refresh, which tries
    // again.
  }
}

function spoolNewLimits(host: Host, payload: Fields): void {
  const chat = name(payload.session_id);
  const { limits, apiMs } = readStatusLineLimits(payload);
  if (chat === undefined || limits.length === 0) return;

  const path = lastLimitsPath(host.dataFolder, chat);
  const last = readLastLimits(path);
  const figures = limits.map((limit) => hashKey(JSON.stringify(limit)));
  // A limit disappears from the payload when it resets. The remaining limits are not new just because of that.
  const isRepeat = last && apiMs <= last.apiMs && figures.every((key) => last.figures.includes(key));
  if (isRepeat) return;

  const cwd = name(payload.cwd);
  const { config } = salvageConfig(host.dataFolder, host.home, ["exclude", "aliases"]);
  if (cwd !== undefined && isExcluded(locate(cwd), config)) return;

  // A chat that is seen for the first time may have been idle for long. Its figures date from its last response, so
  // they are given the transcript's modification time.
  const writtenAtMs = last ? undefined : findModifiedMs(name(payload.transcript_path));
  const seenAtMs = Math.min(host.now(), writtenAtMs ?? Infinity);
  const samples = limits.map((limit) => ({ ...limit, seenAtMs }));
  if (!last) prepareFolder(join(host.dataFolder, LAST_LIMITS_FOLDER), host.now());
  spool(host.dataFolder, "limits", `${host.now()}-${hashKey(chat)}-${process.pid}`, { chat, cwd, samples });

  replaceFile(path, JSON.stringify({ apiMs, figures }), { flush: false });
}

function readLastLimits(path: string): LastLimits | undefined {
  try {
    const { apiMs, figures } = parseFields(readFileSync(path, "utf8"));
    return figures === undefined ? undefined : { apiMs: amount(apiMs) ?? 0, figures: list(figures) };
  } catch {
    // Without a readable file the chat counts as new, which is safe: its figures are then dated by its transcript.
    return undefined;
  }
}

function findModifiedMs(path: string | undefined): number | undefined {
  if (path === undefined) return undefined;
  try {
    return Math.round(statSync(path).mtimeMs);
  } catch {
    // A file that is missing or out of reach has no time, and both callers then use the present.
    return undefined;
  }
}

/** Makes the folder, and removes the files of chats that have long been silent. */
function prepareFolder(folder: string, nowMs: number): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const entry of listFolder(folder)) {
    const path = join(folder, entry);
    const ageMs = nowMs - (findModifiedMs(path) ?? nowMs);
    if (ageMs > LAST_LIMITS_KEPT_MS) rmSync(path, { force: true });
  }
}
