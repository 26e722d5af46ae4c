/**
 * Which notices have been told at which destination, and which still wait. It is a folder, so that it works when the
 * store does not, and for any number of processes. An empty file `ID` says that a notice is known, `ID.json` that it
 * waits, and `ID.sending` that some process is sending it.
 */

import { renameSync, rmSync, statSync, unlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../core/fields.js";
import { hashKey } from "../../core/hash.js";
import { DAY_MS, MINUTE_MS } from "../../core/time/durations.js";
import { makeSubfolder } from "../../platform/app-folders.js";
import { getErrorCode } from "../../platform/errors.js";
import { listFolder, replaceFile } from "../../platform/files/atomic-file.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import type { Delivery } from "../../platform/notify.js";
import type { Host } from "../host.js";
import type { Destination, Notice } from "./destinations.js";

export type WaitingNotice = Notice & {
  readonly destination: Destination["setting"];
  readonly postedAtMs: number;
  /** The last try that failed. */
  readonly problem?: string;
  readonly failures?: number;
  readonly failedAtMs?: number;
};

/** How long a notice is remembered after it was last current, and how long one is tried. */
const KEPT_MS = 7 * DAY_MS;
/** A process that has been sending for this long was killed. */
const ABANDONED_MS = 2 * MINUTE_MS;

/** Adds the notices that are new to this destination, and notes that the others are still current. */
export function addToOutbox(host: Host, destination: Destination["setting"], notices: readonly Notice[]): void {
  if (notices.length > 0) makeSubfolder(outboxFolder(host.dataFolder));
  const now = new Date(host.systemNow());
  for (const [index, notice] of notices.entries()) {
    const waiting: WaitingNotice = { ...notice, destination, postedAtMs: now.getTime() + index };
    const path = markPath(host.dataFolder, waiting);
    const isNew = succeedsUnless("EEXIST", () => writeFileSync(path, "", { flag: "wx", mode: 0o600 }));
    if (isNew) replaceFile(`${path}.json`, JSON.stringify(waiting));
    else succeedsUnless("ENOENT", () => utimesSync(path, now, now));
  }
}

/** Forgets what is old, and takes up what a killed process was sending. */
export function tidyOutbox({ dataFolder, systemNow }: Host): void {
  for (const path of listFiles(dataFolder)) {
    const ageMs = systemNow() - (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity);
    if (ageMs > KEPT_MS) rmSync(path, { force: true });
    else if (path.endsWith(".sending") && ageMs > ABANDONED_MS) {
      // A program that was started has its input and runs on by itself. A request dies with its process.
      if (readWaiting(path)?.destination !== "notify_url") rmSync(path, { force: true });
      else succeedsUnless("ENOENT", () => renameSync(path, path.replace(/sending$/, "json")));
    }
  }
}

/** Oldest first. */
export function listWaiting(dataFolder: string): WaitingNotice[] {
  return listFiles(dataFolder)
    .flatMap((path) => (path.endsWith(".json") && readWaiting(path)) || [])
    .sort((a, b) => a.postedAtMs - b.postedAtMs);
}

/** Tries a waiting notice. Undefined if another process has taken it. */
export async function deliver(
  host: Host,
  notice: WaitingNotice,
  send: () => Promise<Delivery>,
): Promise<Delivery | undefined> {
  const path = markPath(host.dataFolder, notice);
  if (!succeedsUnless("ENOENT", () => renameSync(`${path}.json`, `${path}.sending`))) return undefined;
  const delivery = await send();
  if (delivery.outcome === "failed" && host.systemNow() - notice.postedAtMs < KEPT_MS) {
    const failure = { problem: delivery.problem, failures: (notice.failures ?? 0) + 1, failedAtMs: host.now() };
    replaceFile(`${path}.json`, JSON.stringify({ ...notice, ...failure }));
  }
  rmSync(`${path}.sending`, { force: true });
  return delivery;
}

/** Takes back waiting notices, as if they had never been posted. A caller that knows one to be true posts it again. */
export function dropNotices(dataFolder: string, isUnwanted: (notice: WaitingNotice) => boolean): void {
  for (const notice of listWaiting(dataFolder).filter(isUnwanted)) {
    const path = markPath(dataFolder, notice);
    // If another process has taken the notice meanwhile, it is being told, and its mark must stay.
    if (succeedsUnless("ENOENT", () => unlinkSync(`${path}.json`))) rmSync(path, { force: true });
  }
}

function outboxFolder(dataFolder: string): string {
  return join(dataFolder, "notices");
}

/** A file that names no destination is the command's, in its name as in its content. */
const USUAL_DESTINATION = "notify_command";

function markPath(dataFolder: string, { key, destination }: WaitingNotice): string {
  const id = hashKey(destination === USUAL_DESTINATION ? key : `${key} ${destination}`);
  return join(outboxFolder(dataFolder), id.toString(16));
}

function readWaiting(path: string): WaitingNotice | undefined {
  const json = readTextOrEmpty(path);
  return parseJson(json) ? { destination: USUAL_DESTINATION, ...JSON.parse(json) } : undefined;
}

function listFiles(dataFolder: string): string[] {
  return listFolder(outboxFolder(dataFolder)).map((name) => join(outboxFolder(dataFolder), name));
}

/** False if the step failed with this code, which shows that another process was first. */
function succeedsUnless(code: string, step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    if (getErrorCode(error) === code) return false;
    throw error;
  }
}
