import { readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const MOST_LINKS = 40;

/** Where a write to this path would land, with every link followed, although the file may not exist yet. */
export function resolveRealPath(path: string, links = 0): string {
  try {
    return realpathSync(path);
  } catch {
    if (dirname(path) === path) return path;
    const folder = resolveRealPath(dirname(path), links);
    try {
      return links < MOST_LINKS ? resolveRealPath(resolve(folder, readlinkSync(path)), links + 1) : path;
    } catch {
      return join(folder, basename(path));
    }
  }
}

/**
 * A text that is the same for every name of one file, through symbolic and hard links, whether or not it exists yet.
 * Ids are read as big integers: those of NTFS have 64 bits, and neighbours round to one number.
 */
export function identifyFile(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    // Some network drives give every file the id 0.
    if (ino !== 0n) return `${dev} ${ino}`;
  } catch {
    // A file that cannot be reached has no id, and is known by its path.
  }
  return resolveRealPath(path);
}
