/** Reads files and folders that may be missing or unreadable, where the caller can do without them. */

import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { LARGEST_DOCUMENT_BYTES } from "../limits.js";

const END_BYTES = 256 * 1024;

/** A file's text or, if it is longer than twice `endBytes`, its two ends joined. Empty if it cannot be read. */
export function readTextOrEmpty(path: string, endBytes = END_BYTES): string {
  let file: number | undefined;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return "";
    file = openSync(path, "r");
    const bytes = Buffer.alloc(Math.min(stats.size, 2 * endBytes));
    const headBytes = readSync(file, bytes, 0, Math.min(bytes.length, endBytes), 0);
    const tailBytes = bytes.length - headBytes;
    readSync(file, bytes, headBytes, tailBytes, stats.size - tailBytes);
    return new TextDecoder().decode(bytes);
  } catch {
    // The file is optional, and callers treat one that is unreadable like one that is missing.
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/**
 * Like `readTextOrEmpty`, but reads the whole file, up to `LARGEST_DOCUMENT_BYTES`. It is for a document that is
 * useless if cut.
 */
export function readDocumentOrEmpty(path: string): string {
  return readTextOrEmpty(path, LARGEST_DOCUMENT_BYTES / 2);
}

/** The paths in a folder. None if it cannot be read. */
export function listPathsOrEmpty(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    // The folder is optional, and callers treat one that is unreadable like one that is missing.
    return [];
  }
}
