import { closeSync, openSync, readSync, statSync } from "node:fs";

const END_BYTES = 256 * 1024;

/** The text of a file beside a transcript or, if it is large, of its two ends. Empty if there is none to read. */
export function sideText(path: string): string {
  let file: number | undefined;
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return "";
    file = openSync(path, "r");
    const bytes = Buffer.alloc(Math.min(stats.size, 2 * END_BYTES));
    const head = readSync(file, bytes, 0, Math.min(bytes.length, END_BYTES), 0);
    readSync(file, bytes, head, bytes.length - head, stats.size - (bytes.length - head));
    return new TextDecoder().decode(bytes);
  } catch {
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
