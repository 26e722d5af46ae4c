import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { explainError, Failure, getErrorCode } from "../errors.js";
import { removeDrafts } from "../files/atomic-file.js";
import { identifyFile, resolveRealPath } from "../files/identity.js";
import { changeTogether, type FileChange } from "./file-transaction.js";
import { listMissingFolders, readText, removeEmptyFolders, requireWritable } from "./user-file.js";

type FileOptions = Pick<FileChange, "isPrivate" | "ownFolders"> & {
  /** What a linked file is left with in place of being removed, since the link is the user's. */
  readonly emptyText?: string;
};

/** `isLinked` holds if any path that leads to the file is a link, or it has several names. */
type PlannedFile = FileChange & { readonly isLinked: boolean };

/** What would be done to some files, and the files that cannot be changed. */
export class ChangePlan {
  /** The causes, by path. */
  readonly refusals = new Map<string, string>();
  private readonly optionsByPath = new Map<string, FileOptions>();
  /** By identity, since two agents' paths may lead to one file. */
  private readonly files = new Map<string, PlannedFile>();

  /** Plans a file's new text, or with null its removal. `edit` is given the text as earlier edits have left it. */
  edit(path: string, edit: (before: string | null) => string | null, options: FileOptions = {}): void {
    this.optionsByPath.set(path, options);
    try {
      const identity = identifyFile(path);
      const file = this.files.get(identity) ?? readUnchanged(path, options);
      const isLinked = file.isLinked || isSymbolicLink(path);
      const after = edit(file.after) ?? (isLinked && file.before !== null ? (options.emptyText ?? "") : null);
      const change = { ...file, after, isLinked };
      if (change.after !== change.before) requireChangeable(path, change);
      this.files.set(identity, change);
    } catch (error) {
      if (!(error instanceof Failure) && !getErrorCode(error)) throw error;
      this.refusals.set(path, explainError(error));
    }
  }

  get changes(): FileChange[] {
    const changed = [...this.files.values()].filter(({ before, after }) => before !== after);
    return changed.map((change) => ({ ...change, ownFolders: this.removableFolders(change) }));
  }

  /** Each path that was looked at and not refused, with the text that it is to have. */
  get outcomes(): Map<string, string | null> {
    const paths = [...this.optionsByPath.keys()].filter((path) => !this.refusals.has(path));
    return new Map(paths.map((path) => [path, this.files.get(identifyFile(path))?.after ?? null]));
  }

  /** Removes the drafts that killed runs have left in the place of these files. */
  tidy(): void {
    for (const [path, options] of this.optionsByPath)
      if (removeDrafts(resolveRealPath(path))) removeEmptyFolders(this.removableFolders(options));
  }

  /** Makes all the changes, or none. `unshown` are changes of nem's own files that go with them, and come first. */
  apply(dataFolder: string, unshown: readonly FileChange[]): void {
    changeTogether([...unshown, ...this.changes], dataFolder);
  }

  /** A folder that another agent's link leads to stays, so that the link does not dangle. */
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
    // What cannot be reached is no link.
    return false;
  }
}

/** Throws what would keep the change from being made, so that the user hears of it before being asked. */
function requireChangeable(path: string, { before, after }: FileChange): void {
  // A link that leads nowhere is not followed into new folders: its drive or its repository may only be absent.
  const [firstNew = path] = listMissingFolders(path);
  if (firstNew !== path) accessSync(dirname(firstNew), constants.W_OK);
  else requireWritable(resolveRealPath(path));
  if (before !== null && after === null) accessSync(dirname(path), constants.W_OK);
}
