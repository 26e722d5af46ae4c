/** The status line's way into the spool. It runs every few seconds in every open chat, so it loads no store. */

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

/** It holds a file for each chat, with hashes of the figures that the chat last gave. */
const LAST_SAID_FOLDER = "limits";

/** By then even the longest window has reset, so a repeat of the chat's figures is never shown. */
const LAST_SAID_KEPT_MS = 8 * DAY_MS;

export function lastLimitsPath(dataFolder: string, chat: string): string {
  return join(dataFolder, LAST_SAID_FOLDER, `${hashKey(chat)}.json`);
}

/** Spools the usage limits in a status line's payload, unless an idle chat is only repeating its last response's. */
export function spoolLimits(host: Host, payload: Fields): void {
  try {
    spoolNewLimits(host, payload);
  } catch {
    // A full disk must not cost the status line. The figures are still new at the next refresh, which tries again.
  }
}

function spoolNewLimits(host: Host, payload: Fields): void {
  const chat = name(payload.session_id);
  const { limits, apiMs } = readStatusLineLimits(payload);
  if (chat === undefined || limits.length === 0) return;

  const path = lastLimitsPath(host.dataFolder, chat);
  const lastSaid = readLastSaid(path);
  const figures = limits.map((limit) => hashKey(JSON.stringify(limit)));
  // A window leaves the payload when it resets, which says nothing new of the others.
  const isRepeat = lastSaid && apiMs <= lastSaid.apiMs && figures.every((key) => lastSaid.figures.includes(key));
  if (isRepeat) return;

  const cwd = name(payload.cwd);
  const { config } = salvageConfig(host.dataFolder, host.home, ["exclude", "aliases"]);
  if (cwd !== undefined && isExcluded(locate(cwd), config)) return;

  // A chat that is seen for the first time may have been idle for long. Its figures came with its last response.
  const writtenAtMs = lastSaid ? undefined : findModifiedMs(name(payload.transcript_path));
  const seenAtMs = Math.min(host.now(), writtenAtMs ?? Infinity);
  const samples = limits.map((limit) => ({ ...limit, seenAtMs }));
  if (!lastSaid) prepareFolder(join(host.dataFolder, LAST_SAID_FOLDER), host.now());
  spool(host.dataFolder, "limits", `${host.now()}-${hashKey(chat)}-${process.pid}`, { chat, cwd, samples });

  replaceFile(path, JSON.stringify({ apiMs, figures }), { flush: false });
}

function readLastSaid(path: string): { readonly apiMs: number; readonly figures: readonly unknown[] } | undefined {
  try {
    const { apiMs, figures } = parseFields(readFileSync(path, "utf8"));
    return figures === undefined ? undefined : { apiMs: amount(apiMs) ?? 0, figures: list(figures) };
  } catch {
    // With no file the chat counts as new, and its figures are dated by its transcript.
    return undefined;
  }
}

function findModifiedMs(path: string | undefined): number | undefined {
  try {
    return path === undefined ? undefined : Math.round(statSync(path).mtimeMs);
  } catch {
    // A file that is not there has no time.
    return undefined;
  }
}

/** Makes the folder, and removes the files of chats that have long been silent. */
function prepareFolder(folder: string, nowMs: number): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const path of listFolder(folder).map((entry) => join(folder, entry)))
    if (nowMs - (findModifiedMs(path) ?? nowMs) > LAST_SAID_KEPT_MS) rmSync(path, { force: true });
}
