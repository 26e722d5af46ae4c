import { readFileSync, statSync } from "node:fs";
import { parse } from "jsonc-parser";
import { explainError, getErrorCode, Failure } from "../../platform/errors.js";
import { LARGEST_RECORD_BYTES } from "./record.js";

/** A mistyped `--file` must not cost the user a file. A damaged record may be replaced. */
export function refuseForeignFile(path: string): void {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= LARGEST_RECORD_BYTES && mayBeRecord(path, readFileSync(path, "utf8"))) return;
  } catch (error) {
    if (/^(?:ENOENT|ENOTDIR)$/.test(getErrorCode(error))) return;
    throw new Failure(`cannot write ${path}: ${explainError(error)}`);
  }
  throw new Failure(`${path} is not an ETA record, and will not be overwritten. Choose another name.`);
}

function mayBeRecord(path: string, text: string): boolean {
  // This parser gives what it can of broken JSON.
  const keys = Object.keys(Object(parse(text)));
  if (keys.length === 0) return text.trim() === "" || path.endsWith(".json");
  return keys.includes("written_at") || keys.every((key) => ["version", "state", "phase", "window"].includes(key));
}
