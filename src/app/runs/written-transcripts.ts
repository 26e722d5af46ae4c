import { statSync } from "node:fs";
import type { Environment } from "../../platform/environment.js";
import { findFiles } from "../../platform/find-files.js";
import { SOURCES } from "../../sources/index.js";

/** By their files' times alone, with no store. The latest comes first. */
export function transcriptsWrittenSince(
  environment: Environment,
  sinceMs: number,
): { path: string; writtenAtMs: number }[] {
  const modifiedAtMs = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return [...findFiles(SOURCES.flatMap(({ places }) => places(environment))).files.keys()]
    .map((path) => ({ path, writtenAtMs: Math.max(modifiedAtMs(path), modifiedAtMs(`${path}-wal`)) }))
    .filter(({ writtenAtMs }) => writtenAtMs > sinceMs)
    .sort((a, b) => b.writtenAtMs - a.writtenAtMs);
}
