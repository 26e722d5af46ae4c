/**
 * Writes files that belong to the user. The new content first goes to a temporary file, the draft, so that a failure
 * leaves the file as it was. The file keeps its links, owner and permissions. A `target` is a real path, with every
 * symbolic link followed.
 */

import {
  accessSync,
  chownSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { explainError, Failure, getErrorCode } from "../errors.js";
import { discardDraft, draftBeside, removeDrafts, renameWithRetries } from "../files/atomic-file.js";
import { resolveRealPath } from "../files/identity.js";

/** How a file is made if there is none yet. */
export type NewFile = {
  readonly mode: number;
  /** When nem runs as root, the file is given to the owner of its folder, who could not change it otherwise. */
  readonly inheritsOwner?: true;
};

const WRITE_BITS = 0o222;
const PERMISSION_BITS = 0o7777;

/** The signals that can end a process in the middle of a write, and that it can catch. */
export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A file's text, or null if there is no such file. */
export function readText(path: string): string | null {
  try {
    // Bytes that are not UTF-8 throw, because writing back a text with replacement characters would damage the file.
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    if (/^ENO(?:ENT|TDIR)$/.test(getErrorCode(error))) return null;
    throw error;
  }
}

/** Replaces one file, or throws a `Failure` and leaves it as it was. */
export function writeUserFile(path: string, text: string, newFile: NewFile): void {
  const target = resolveRealPath(path);
  const draft = chooseDraft(target);
  try {
    requireWritable(target);
    removeDrafts(target);
    writeDraft(draft, target, text, newFile);
    putInPlace(draft, target);
  } catch (error) {
    throw new Failure(`cannot write ${path}: ${explainError(error)}`);
  } finally {
    discardDraft(draft);
  }
}

/**
 * Throws if the file may not be changed. The mode bits are checked as well as `access`, since root, or a rename over
 * the file, would ignore them.
 */
export function requireWritable(target: string): void {
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats) {
    accessSync(dirname(target), constants.W_OK);
    return;
  }
  if ((stats.mode & WRITE_BITS) === 0) throw Object.assign(new Error("it is read-only"), { code: "EREADONLY" });
  accessSync(target, constants.W_OK);
}

/** The path for a file's draft: beside the file, unless no file can be created there. */
export function chooseDraft(target: string): string {
  try {
    if (existsSync(target)) accessSync(dirname(target), constants.W_OK);
    return draftBeside(target);
  } catch {
    // The folder cannot be written to, but the file itself may be, so its draft goes to the temporary folder.
    return join(tmpdir(), `nem-${crypto.randomUUID()}.tmp`);
  }
}

/** Makes an empty draft with the owner and permissions that the file is to have. Returns its descriptor. */
export function openDraft(draft: string, target: string, { mode, inheritsOwner }: NewFile): number {
  const old = statSync(target, { throwIfNoEntry: false });
  rmSync(draft, { force: true });
  const descriptor = openSync(draft, "wx", old ? 0o600 : mode);
  try {
    const owner = old ?? (inheritsOwner ? findOwnerToInherit(dirname(target)) : undefined);
    if (owner && dirname(draft) === dirname(target)) {
      fchownSync(descriptor, owner.uid, owner.gid);
      if (old) fchmodSync(descriptor, old.mode & PERMISSION_BITS);
    }
  } catch {
    // The draft's owner or permissions could not be set. `putInPlace` will then copy the draft's content into the file,
    // so that the file keeps its owner and permissions.
  }
  return descriptor;
}

export function writeDraft(draft: string, target: string, text: string, newFile: NewFile): void {
  const descriptor = openDraft(draft, target, newFile);
  try {
    writeFileSync(descriptor, text);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Replaces the file's content with its draft's. The draft is renamed over the file, which is atomic. If that would lose
 * the file's hard links, owner or permissions, the content is copied into the file instead.
 */
export function putInPlace(draft: string, target: string): void {
  const old = statSync(target, { throwIfNoEntry: false });
  const isBeside = dirname(draft) === dirname(target);
  if (!old || (isBeside && canReplaceByRename(statSync(draft), old))) {
    try {
      renameWithRetries(draft, target);
      return;
    } catch (error) {
      // A file that is mounted by itself, as into a container, can be written but not replaced.
      if (!old || !/^E(?:BUSY|XDEV)$/.test(getErrorCode(error))) throw error;
    }
  }
  overwrite(target, readFileSync(draft));
  discardDraft(draft);
}

function canReplaceByRename(draft: Stats, old: Stats): boolean {
  return old.nlink === 1 && draft.uid === old.uid && draft.gid === old.gid && draft.mode === old.mode;
}

/**
 * Writes into the file itself. The file is never emptied first, so that on a full disk its old bytes can be put back.
 */
export function overwrite(target: string, content: Buffer): void {
  const old = readFileSync(target);
  const descriptor = openSync(target, "r+");
  try {
    writeFromStart(descriptor, content);
  } catch (error) {
    ftruncateSync(descriptor, old.length);
    writeFromStart(descriptor, old);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

function writeFromStart(descriptor: number, content: Buffer): void {
  let offset = 0;
  while (offset < content.length) offset += writeSync(descriptor, content, offset, content.length - offset, offset);
  ftruncateSync(descriptor, content.length);
  fsyncSync(descriptor);
}

/** The folders on the way to a file that do not exist yet, the outermost first. */
export function listMissingFolders(path: string): string[] {
  const folder = dirname(path);
  const isThere = folder === path || lstatSync(folder, { throwIfNoEntry: false }) !== undefined;
  return isThere ? [] : [...listMissingFolders(folder), folder];
}

/** Makes the folders in order. When nem runs as root, each is given to the owner of the folder above it. */
export function makeFolders(folders: readonly string[], mode = 0o777): void {
  for (const folder of folders) {
    const owner = findOwnerToInherit(dirname(folder));
    mkdirSync(folder, { mode, recursive: true });
    try {
      if (owner) chownSync(folder, owner.uid, owner.gid);
    } catch {
      // Some file systems, such as FAT and many shared drives, do not allow an owner to be changed.
    }
  }
}

/** Removes those of these folders that are empty, in the order given. */
export function removeEmptyFolders(folders: readonly string[]): void {
  for (const folder of folders) {
    try {
      // On Windows, `rmdir` would remove a link to a folder too.
      if (lstatSync(folder).isDirectory()) rmdirSync(folder);
    } catch {
      // The folder holds other files, or has gone.
    }
  }
}

function findOwnerToInherit(folder: string): Stats | undefined {
  return process.geteuid?.() === 0 ? statSync(folder) : undefined;
}
