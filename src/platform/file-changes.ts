import { chmodSync, copyFileSync, mkdirSync, readFileSync, realpathSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { keyOf } from "../core/hash.js";
import { replaceFile } from "./atomic-file.js";
import { causeOf, codeOf, Failure } from "./errors.js";

/** A file's text before and after. Null is no file. */
export type Change = { readonly path: string; readonly before: string | null; readonly after: string | null };

/** What would be done to some files, and the files that are left alone, each with the reason. */
export class Plan {
  readonly changes: Change[] = [];
  readonly refusals: string[] = [];

  edit(path: string, edit: (before: string | null) => string | null): void {
    try {
      const before = readText(path);
      const after = edit(before);
      if (after !== before) this.changes.push({ path, before, after });
    } catch (error) {
      if (!(error instanceof Failure) && !codeOf(error)) throw error;
      this.refusals.push(`${path} was left untouched: ${causeOf(error)}`);
    }
  }

  /** Backs up and replaces each file. Returns the folder of the backups. */
  apply(dataFolder: string, nowMs: number): string {
    // The agent may have written its settings while the user read the diff.
    const outdated = this.changes.find(({ path, before }) => readText(path) !== before);
    if (outdated) throw new Failure(`${outdated.path} has just changed, so nothing was done. Run the command again.`);
    const backups = join(dataFolder, "backups", new Date(nowMs).toISOString().replace(/[:.]/g, "-"));
    for (const { path, before, after } of this.changes) {
      try {
        if (before !== null) {
          mkdirSync(backups, { recursive: true, mode: 0o700 });
          copyFileSync(path, join(backups, `${keyOf(path + before).toString(16)}-${basename(path)}`));
        }
        if (after === null) remove(path);
        else write(path, after, before !== null);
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
function write(path: string, text: string, exists: boolean): void {
  mkdirSync(dirname(path), { recursive: true });
  const real = exists ? realpathSync(path) : path;
  const mode = exists ? statSync(real).mode & 0o777 : basename(path) === ".claude.json" ? 0o600 : 0o644;
  replaceFile(real, text, { mode });
  chmodSync(real, mode);
}

function remove(path: string): void {
  rmSync(path);
  try {
    if (basename(path) === "SKILL.md") for (const folder of [dirname(path), dirname(dirname(path))]) rmdirSync(folder);
  } catch {
    // The folder holds other skills.
  }
}
