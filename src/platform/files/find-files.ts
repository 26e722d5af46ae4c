/** Finds the files in some folders, with a fingerprint of each that shows when it changes. */

import { readdirSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";
import { explainError, getErrorCode } from "../errors.js";

/** A file or folder to look in, and which of the files below it to take. */
export type Place = {
  readonly path: string;
  readonly keeps: (path: string) => boolean;
  /** Whether to look in a given subfolder. By default, all are entered. */
  readonly enters?: (path: string) => boolean;
};

export type FoundFile<In extends Place> = { readonly size: number; readonly fingerprint: string; readonly place: In };

export type FileProblem = { readonly path: string; readonly problem: string };

const NEVER_ENTERED = new Set(["node_modules", ".git"]);

/** Lists files, following links, and entering each folder once however many links lead to it. */
export function findFiles<In extends Place>(
  places: readonly In[],
): { files: Map<string, FoundFile<In>>; problems: FileProblem[] } {
  const files = new Map<string, FoundFile<In>>();
  const problems: FileProblem[] = [];

  const visit = (path: string, place: In, entered: Set<string>): void => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) return;
      if (stats.isFile() && (path === place.path || place.keeps(path)))
        files.set(path, { size: stats.size, fingerprint: fingerprintFile(path, stats), place });
      if (!stats.isDirectory()) return;
      if (path !== place.path && place.enters?.(path) === false) return;
      const identity = identifyFolder(path);
      if (entered.has(identity)) return;
      entered.add(identity);
      for (const name of readdirSync(path)) if (!NEVER_ENTERED.has(name)) visit(path + sep + name, place, entered);
    } catch (error) {
      // A file that has gone since its folder was listed is no problem.
      if (!/^ENO(?:ENT|TDIR)$/.test(getErrorCode(error)))
        problems.push({ path, problem: `cannot be read: ${explainError(error)}` });
    }
  };
  for (const place of places) visit(place.path, place, new Set());

  // While a program compresses or decompresses a file, both names exist. The plain one is read.
  for (const path of files.keys()) {
    const hasPlainTwin = path.endsWith(".zst") && files.has(path.slice(0, -".zst".length));
    if (hasPlainTwin) files.delete(path);
  }
  return { files, problems };
}

/**
 * Identifies a folder by its device and inode. They are read as big integers, since neighbouring 64-bit ids on NTFS
 * would round to the same number. Some network drives give every folder the inode 0, and there the path is used
 * instead.
 */
function identifyFolder(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev} ${ino || path}`;
}

/**
 * A string that changes whenever the file does. A SQLite database's newest rows are in its write-ahead log, so that
 * file is included.
 */
export function fingerprintFile(path: string, stats: Stats): string {
  const own = `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  if (!/\.(?:db|vscdb|sqlite3?)$/.test(path)) return own;
  const wal = statSync(`${path}-wal`, { throwIfNoEntry: false });
  return wal?.size ? `${own} ${wal.size} ${wal.mtimeMs}` : own;
}
