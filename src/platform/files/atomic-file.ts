/**
 * Replaces nem's own files atomically. New content is written to a draft beside the file, which is then renamed over
 * it.
 */

import { readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { explainError, Failure, getErrorCode } from "../errors.js";

/**
 * A file name may have at most 255 bytes. If a name is longer than this limit, its draft uses only the start of the
 * name, to leave room for the suffix.
 */
const LONGEST_STEM_BYTES = 240;
const SHORT_STEM_CHARACTERS = 60;

const RENAME_PAUSES_MS = [10, 20, 50, 100, 200, 400];

type ReplaceOptions = { readonly mode?: number; readonly flush?: boolean; readonly modifiedAtMs?: number };

/** Replaces a file of nem's own in one step, so that a reader sees the old content or the new, and never a part. */
export function replaceFile(path: string, content: string | Buffer, options: ReplaceOptions = {}): void {
  const { mode = 0o600, flush = true, modifiedAtMs } = options;
  const draft = draftBeside(path);
  try {
    writeFileSync(draft, content, { mode, flush });
    if (modifiedAtMs !== undefined) utimesSync(draft, new Date(modifiedAtMs), new Date(modifiedAtMs));
    renameWithRetries(draft, path);
  } catch (error) {
    discardDraft(draft);
    throw new Failure(`cannot write ${path}: ${explainError(error)}`);
  }
}

/**
 * Renames a file. On Windows it retries, since Windows refuses a rename while a virus scanner or the indexer has either
 * file open.
 */
export function renameWithRetries(from: string, to: string): void {
  for (const pauseMs of process.platform === "win32" ? RENAME_PAUSES_MS : []) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!/^E(?:PERM|ACCES|BUSY)$/.test(getErrorCode(error))) throw error;
      // A synchronous sleep.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
  renameSync(from, to);
}

/** The path of this process's draft of a file: `NAME.PID.tmp`. */
export function draftBeside(path: string): string {
  return join(dirname(path), `${draftStem(path)}.${process.pid}.tmp`);
}

function draftStem(path: string): string {
  const name = basename(path);
  return Buffer.byteLength(name) > LONGEST_STEM_BYTES ? name.slice(0, SHORT_STEM_CHARACTERS) : name;
}

export function discardDraft(draft: string): void {
  try {
    rmSync(draft, { force: true });
  } catch {
    // A leftover draft does no harm, and `removeDrafts` can remove it later.
  }
}

/** Removes the drafts of a file that killed processes have left. Returns whether there were any. */
export function removeDrafts(path: string): boolean {
  const drafts = listFolder(dirname(path)).filter((entry) => {
    const [, stem, pid] = /^(.*)\.(\d+)\.tmp$/.exec(entry) ?? [];
    return stem === draftStem(path) && !isRunning(Number(pid));
  });
  for (const draft of drafts) discardDraft(join(dirname(path), draft));
  return drafts.length > 0;
}

/** The names in a folder that is to be tidied. None if it cannot be read. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // A folder that is missing or unreadable holds nothing that could be tidied.
    return [];
  }
}

/** Whether a process with this id exists, even if it belongs to another user. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) === "EPERM";
  }
}
