import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { causeOf, codeOf, Failure } from "./errors.js";

/** Replaces a file in one step, so that a reader sees the old content or the new, and never a part. */
export function replaceFile(path: string, content: string | Buffer, { mode = 0o600, flush = true } = {}): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flush });
    renameSync(draft, path);
  } catch (error) {
    try {
      rmSync(draft, { force: true });
    } catch {
      // What kept the draft from being written is the error to report.
    }
    throw new Failure(`cannot write ${path}: ${causeOf(error)}`);
  }
}

/** Removes the drafts of a file that killed processes have left. */
export function removeDrafts(path: string): void {
  try {
    for (const entry of readdirSync(dirname(path))) {
      const [, name, pid] = /^(.*)\.(\d+)\.tmp$/.exec(entry) ?? [];
      if (name === basename(path) && !isRunning(Number(pid))) rmSync(join(dirname(path), entry), { force: true });
    }
  } catch {
    // A draft that stays does no harm.
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
