/** Tells which file a path leads to, through links, whether or not the file exists yet. */

import { readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** The most symbolic links to follow, so that a loop of links ends. Linux has the same limit. */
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
    // The last part is not a link, so it names the file itself.
    return join(folder, basename(path));
  }
  return resolveRealPath(resolve(folder, target), linksFollowed + 1);
}

/**
 * A string that is the same for every path to one file, through symbolic and hard links, whether or not the file exists
 * yet. Ids are read as big integers, since neighbouring 64-bit ids on NTFS would round to the same number.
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
