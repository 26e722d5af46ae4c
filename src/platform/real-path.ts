import { readlinkSync, realpathSync } from "node:fs";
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
