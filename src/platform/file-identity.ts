import { statSync } from "node:fs";
import { resolveRealPath } from "./real-path.js";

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
