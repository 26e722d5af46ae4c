import { renameSync, rmSync, writeFileSync } from "node:fs";
import { causeOf, Failure } from "./errors.js";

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
