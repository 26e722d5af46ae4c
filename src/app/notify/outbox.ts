/**
 * Which notices have been told, and which still wait. It is a folder, so that it works when the store does not. An empty
 * `KEY` says that a notice is known, `KEY.json` that it waits, and `KEY.sending` that some process is at it.
 */

import { mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../core/fields.js";
import { DAY_MS, MINUTE_MS } from "../../core/format.js";
import { keyOf } from "../../core/hash.js";
import { replaceFile } from "../../platform/atomic-file.js";
import { codeOf } from "../../platform/errors.js";
import { sideText } from "../../platform/side-file.js";
import type { Notice } from "./notices.js";

export type Waiting = Notice & { readonly postedAtMs: number; readonly problem?: string };

/** How long a notice is remembered after it was last current, and how long one is tried. */
const KEPT_MS = 7 * DAY_MS;
/** A process that has been sending for this long was killed. */
const ABANDONED_MS = 2 * MINUTE_MS;

function folderIn(dataFolder: string): string {
  return join(dataFolder, "notices");
}

function pathOf(dataFolder: string, { key }: Notice): string {
  return join(folderIn(dataFolder), keyOf(key).toString(16));
}

/** Adds those that are new, and forgets what is old. */
export function post(dataFolder: string, notices: readonly Notice[]): void {
  mkdirSync(folderIn(dataFolder), { recursive: true, mode: 0o700 });
  for (const [index, notice] of notices.entries()) {
    const [path, now] = [pathOf(dataFolder, notice), new Date()];
    const isNew = unless("EEXIST", () => writeFileSync(path, "", { flag: "wx", mode: 0o600 }));
    if (isNew) replaceFile(`${path}.json`, JSON.stringify({ ...notice, postedAtMs: now.getTime() + index }));
    else utimesSync(path, now, now);
  }
  for (const path of filesIn(dataFolder)) {
    const ageMs = Date.now() - (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity);
    if (ageMs > KEPT_MS) rmSync(path, { force: true });
    else if (path.endsWith(".sending") && ageMs > ABANDONED_MS)
      unless("ENOENT", () => renameSync(path, path.replace(/sending$/, "json")));
  }
}

/** Oldest first. */
export function waitingIn(dataFolder: string): Waiting[] {
  const texts = filesIn(dataFolder).flatMap((path) => (path.endsWith(".json") ? sideText(path) : []));
  return texts
    .filter((json) => parseJson(json))
    .map((json): Waiting => JSON.parse(json))
    .sort((a, b) => a.postedAtMs - b.postedAtMs);
}

/** Tries a waiting notice, unless another process has taken it. `send` gives the problem, if there was one. */
export async function deliver(
  dataFolder: string,
  notice: Waiting,
  send: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const path = pathOf(dataFolder, notice);
  if (!unless("ENOENT", () => renameSync(`${path}.json`, `${path}.sending`))) return undefined;
  const problem = await send();
  if (problem && Date.now() - notice.postedAtMs < KEPT_MS)
    replaceFile(`${path}.json`, JSON.stringify({ ...notice, problem }));
  rmSync(`${path}.sending`, { force: true });
  return problem;
}

export function dropNotices(dataFolder: string, isUnwanted: (notice: Notice) => boolean): void {
  for (const notice of waitingIn(dataFolder).filter(isUnwanted))
    rmSync(`${pathOf(dataFolder, notice)}.json`, { force: true });
}

function filesIn(dataFolder: string): string[] {
  const folder = folderIn(dataFolder);
  return statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** False if it failed with this code, which shows that another process was first. */
function unless(code: string, step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    if (codeOf(error) === code) return false;
    throw error;
  }
}
