/** Tells which file a path leads to, through links, whether or not the file exists yet. */

import { readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Ends a loop of symbolic links. Linux has the same limit. */
const MOST_LINKS = 40;

/** Where a write to this path would land, with every link followed, although the file may not exist yet. */
export function resolveRealPath(path: string, linksFollowed = 0): string {
  try {
    return realpathSync(path);
  } catch {
    // A part of the path is missing or unreadable, so the path is resolved one part at a time.
    return resolveByParts(path, linksFollowed);
  }
}

function resolveByParts(path: string, linksFollowed: number): string {
  if (dirname(path) === path || linksFollowed >= MOST_LINKS) return path;
  const folder = resolveRealPath(dirname(path), linksFollowed);
  let target: string;
  try {
    target = readlinkSync(path);
  } catch {
    // The last part is no link, so it names the file itself.
    return join(folder, basename(path));
  }
  return resolveRealPath(resolve(folder, target), linksFollowed + 1);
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
