import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { LARGEST_DOCUMENT_BYTES } from "../limits.js";

const END_BYTES = 256 * 1024;

/** The text of a file beside a transcript or, if it is large, of its two ends. Empty if there is none to read. */
export function readTextOrEmpty(path: string, endBytes = END_BYTES): string {
  let file: number | undefined;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return "";
    file = openSync(path, "r");
    const bytes = Buffer.alloc(Math.min(stats.size, 2 * endBytes));
    const head = readSync(file, bytes, 0, Math.min(bytes.length, endBytes), 0);
    readSync(file, bytes, head, bytes.length - head, stats.size - (bytes.length - head));
    return new TextDecoder().decode(bytes);
  } catch {
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** The same for a document, which is of use only whole. */
export function readDocumentOrEmpty(path: string): string {
  return readTextOrEmpty(path, LARGEST_DOCUMENT_BYTES / 2);
}

/** The paths in a folder beside a transcript. None if it cannot be read. */
export function listPathsOrEmpty(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}
