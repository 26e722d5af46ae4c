import { chmodSync, copyFileSync, mkdirSync, readFileSync, realpathSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { removeDrafts, replaceFile } from "./atomic-file.js";
import { causeOf, codeOf, Failure } from "./errors.js";
import { realPathOf } from "./real-path.js";

/** A file's text before and after. Null is no file. */
export type Change = {
  readonly path: string;
  readonly before: string | null;
  readonly after: string | null;
} & FileOptions;

type FileOptions = {
  /** If it is made, only its owner may read it. */
  readonly isPrivate?: true;
  /** If it is removed, these go too, where nothing else is in them. */
  readonly ownFolders?: readonly string[];
};

/** What would be done to some files, and the files that are left alone, each with the reason. */
export class Plan {
  readonly changes: Change[] = [];
  readonly refusals: string[] = [];
  private readonly files = new Map<string, FileOptions>();

  edit(path: string, edit: (before: string | null) => string | null, options: FileOptions = {}): void {
    this.files.set(path, options);
    try {
      const before = readText(path);
      const after = edit(before);
      if (after !== before) this.changes.push({ path, before, after, ...options });
    } catch (error) {
      if (!(error instanceof Failure) && !codeOf(error)) throw error;
      this.refusals.push(`${path} was left untouched: ${causeOf(error)}`);
    }
  }

  /** Removes what a killed run has left in the place of these files. */
  tidy(): void {
    for (const [path, options] of this.files) {
      removeDrafts(realPathOf(path));
      removeOwnFolders(options);
    }
  }

  /** Backs up and replaces each file, and calls `begin` before the first. Returns the folder of the backups. */
  apply(dataFolder: string, nowMs: number, begin?: () => void): string {
    // The agent may have written its settings while the user read the diff.
    const outdated = this.changes.find(({ path, before }) => readText(path) !== before);
    if (outdated) throw new Failure(`${outdated.path} has just changed, so nothing was done. Run the command again.`);
    begin?.();
    const backups = join(
      dataFolder,
      "backups",
      `${new Date(nowMs).toISOString().replace(/[:.]/g, "-")}-${crypto.randomUUID().slice(0, 4)}`,
    );
    for (const [index, { path, before, after, ...options }] of this.changes.entries()) {
      try {
        if (before !== null) {
          mkdirSync(backups, { recursive: true, mode: 0o700 });
          copyFileSync(path, join(backups, `${index + 1}-${basename(path)}`));
        }
        removeDrafts(realPathOf(path));
        if (after === null) remove(path, options);
        else write(path, after, before !== null, options);
      } catch (error) {
        throw error instanceof Failure ? error : new Failure(`cannot change ${path}: ${causeOf(error)}`);
      }
    }
    return backups;
  }
}

export function readText(path: string): string | null {
  try {
    // Fatal, because writing back a file that was decoded with replacements would damage it.
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return null;
    throw error;
  }
}

/** Settings are often a link into a dotfiles repository, which must stay a link. */
function write(path: string, text: string, exists: boolean, { isPrivate }: FileOptions): void {
  mkdirSync(dirname(path), { recursive: true });
  const real = exists ? realpathSync(path) : path;
  const mode = exists ? statSync(real).mode & 0o777 : isPrivate ? 0o600 : 0o644;
  replaceFile(real, text, { mode });
  chmodSync(real, mode);
}

function remove(path: string, options: FileOptions): void {
  rmSync(path);
  removeOwnFolders(options);
}

function removeOwnFolders({ ownFolders = [] }: FileOptions): void {
  try {
    for (const folder of ownFolders) rmdirSync(folder);
  } catch {
    // The folder holds other files.
  }
}
