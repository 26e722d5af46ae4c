/** Collects edits of the user's files, so that they can be shown first and then made together. */

import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { explainError, Failure, getErrorCode } from "../errors.js";
import { removeDrafts } from "../files/atomic-file.js";
import { identifyFile, resolveRealPath } from "../files/identity.js";
import { changeTogether, type FileChange } from "./file-transaction.js";
import { listMissingFolders, readText, removeEmptyFolders, requireWritable } from "./user-file.js";

type FileOptions = Pick<FileChange, "isPrivate" | "ownFolders"> & {
  /**
   * The text to leave in a linked file when the edit would remove it. A linked file is never removed, since the user
   * made the link.
   */
  readonly emptyText?: string;
};

/**
 * `isLinked` is true if any edited path that leads to the file is a symbolic link, or if the file has several hard
 * links.
 */
type PlannedFile = FileChange & { readonly isLinked: boolean };

/** What would be done to some files, and the files that cannot be changed. */
export class ChangePlan {
  /** Why each refused file cannot be changed, by path. */
  readonly refusals = new Map<string, string>();
  private readonly optionsByPath = new Map<string, FileOptions>();
  /** The files by `identifyFile`, since two agents' paths may lead to one file. */
  private readonly files = new Map<string, PlannedFile>();

  /** Plans a file's new text, or with null its removal. `edit` is given the text as earlier edits have left it. */
  edit(path: string, edit: (before: string | null) => string | null, options: FileOptions = {}): void {
    this.optionsByPath.set(path, options);
    try {
      const identity = identifyFile(path);
      const file = this.files.get(identity) ?? readUnchanged(path, options);
      const isLinked = file.isLinked || isSymbolicLink(path);
      let after = edit(file.after);
      if (after === null && isLinked && file.before !== null) after = options.emptyText ?? "";
      const change = { ...file, after, isLinked };
      if (change.after !== change.before) requireChangeable(path, change);
      this.files.set(identity, change);
    } catch (error) {
      // A bad file or a system error refuses this one path. Any other error is a bug.
      if (!(error instanceof Failure) && !getErrorCode(error)) throw error;
      this.refusals.set(path, explainError(error));
    }
  }

  get changes(): FileChange[] {
    const changed = [...this.files.values()].filter(({ before, after }) => before !== after);
    return changed.map((change) => ({ ...change, ownFolders: this.removableFolders(change) }));
  }

  /** Each path that was looked at and not refused, with the text that it is to have, or null for no file. */
  get outcomes(): Map<string, string | null> {
    const paths = [...this.optionsByPath.keys()].filter((path) => !this.refusals.has(path));
    return new Map(paths.map((path) => [path, this.files.get(identifyFile(path))?.after ?? null]));
  }

  /** Removes the drafts that killed runs have left beside the plan's files. */
  tidy(): void {
    for (const [path, options] of this.optionsByPath)
      if (removeDrafts(resolveRealPath(path))) removeEmptyFolders(this.removableFolders(options));
  }

  /**
   * Makes all the changes, or none. `unshown` has changes to nem's own files, which the user is not shown. They are
   * made first, in the same transaction.
   */
  apply(dataFolder: string, unshown: readonly FileChange[]): void {
    changeTogether([...unshown, ...this.changes], dataFolder);
  }

  /**
   * The folders that may be removed along with a file. A folder that another planned path reaches through a symbolic
   * link is kept, so that the link does not dangle.
   */
  private removableFolders({ ownFolders = [] }: FileOptions): string[] {
    const parents = [...this.optionsByPath.keys()].flatMap((path) => [dirname(path), dirname(dirname(path))]);
    const linkedTo = parents.filter(isSymbolicLink).map((link) => resolveRealPath(link));
    return ownFolders.filter((folder) => !linkedTo.includes(resolveRealPath(folder)));
  }
}

function readUnchanged(path: string, { isPrivate, ownFolders }: FileOptions): PlannedFile {
  const text = readText(path);
  const isLinked = text !== null && statSync(path).nlink > 1;
  return { path, before: text, after: text, isPrivate, ownFolders, isLinked };
}

function isSymbolicLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    // A path that is missing or unreadable is not treated as a link.
    return false;
  }
}

/** Throws the error that the change would fail with, so that the user sees it before being asked to confirm. */
function requireChangeable(path: string, { before, after }: FileChange): void {
  // No folders are created for a dangling link, since the drive or repository that it points to may only be missing for
  // now.
  const [firstNewPath = path] = listMissingFolders(path);
  if (firstNewPath !== path) accessSync(dirname(firstNewPath), constants.W_OK);
  else requireWritable(resolveRealPath(path));
  if (before !== null && after === null) accessSync(dirname(path), constants.W_OK);
}
