import { readdirSync, statSync } from "node:fs";
import { sep } from "node:path";
import { stampOf } from "../app/ingest/cursor.js";
import { SOURCES } from "../sources/index.js";
import type { Hints } from "../sources/reading/reading.js";
import type { Environment } from "./environment.js";
import { causeOf, codeOf } from "./errors.js";

/** A file or folder to look in, and which of the files below it to take. */
export type Place = {
  readonly path: string;
  readonly keeps: (path: string) => boolean;
  readonly isFlat?: true;
  readonly hints?: Hints;
};

export type Found = { readonly size: number; readonly stamp: string; readonly hints: Hints | undefined };

export type Problem = { readonly path: string; readonly problem: string };

export function defaultPlaces(environment: Environment): (Place & { readonly source: string })[] {
  return SOURCES.flatMap(({ name, places, keeps, isFlat }) =>
    places(environment).map((path) => ({ source: name, path, keeps, isFlat })),
  );
}

/** In a folder that the user names, every file is judged by its content. */
export function namedPlace(path: string): Place {
  return {
    path,
    keeps: (file) => !/\.meta\.json$|-(?:wal|shm|journal)$|[\\/](?:\.DS_Store|tool-results[\\/][^\\/]*)$/.test(file),
  };
}

const NEVER_ENTERED = new Set(["node_modules", ".git"]);

/** Lists files, following links, and entering each folder once however many links lead to it. */
export function discover(places: readonly Place[]): { files: Map<string, Found>; problems: Problem[] } {
  const files = new Map<string, Found>();
  const problems: Problem[] = [];

  const visit = (path: string, place: Place, entered: Set<string>): void => {
    try {
      const stats = statSync(path);
      if (stats.isFile() && (path === place.path || place.keeps(path)))
        files.set(path, { size: stats.size, stamp: stampOf(path, stats), hints: place.hints });
      if (!stats.isDirectory()) return;
      const identity = `${stats.dev} ${stats.ino || path}`;
      if (entered.has(identity) || (place.isFlat && path !== place.path)) return;
      entered.add(identity);
      for (const name of readdirSync(path)) if (!NEVER_ENTERED.has(name)) visit(path + sep + name, place, entered);
    } catch (error) {
      if (!/^ENO(?:ENT|TDIR)$/.test(codeOf(error)))
        problems.push({ path, problem: `cannot be read: ${causeOf(error)}` });
    }
  };
  for (const place of places) visit(place.path, place, new Set());

  // While Codex expands or compresses a rollout, both names exist.
  for (const path of files.keys()) if (path.endsWith(".zst") && files.has(path.slice(0, -4))) files.delete(path);
  return { files, problems };
}
