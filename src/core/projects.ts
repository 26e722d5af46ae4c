import { groupBy } from "./group-by.js";
import type { Location } from "./location.js";
import { locationKey } from "./location.js";
import { comparablePath, isWithin, lastPathParts, normalisePath } from "./paths.js";
import { identifyRepositories } from "./same-repository.js";

export type Project = {
  /** The last segment of its path, with more where two repositories share one. */
  readonly name: string;
  readonly path: string | null;
};

export const NO_PROJECT: Project = { name: "(no project)", path: null };

/** Whether a setting that gives a name or a path means this repository. A path covers what is below it. */
export function settingMatchesPath(setting: string, path: string): boolean {
  return isWithin(comparablePath(path), comparablePath(setting)) || path.endsWith(`/${normalisePath(setting)}`);
}

export function findProjectAlias(path: string, aliases: ReadonlyMap<string, string>): string | undefined {
  for (const [setting, name] of aliases) if (settingMatchesPath(setting, path)) return name;
  return undefined;
}

/** The project of each location, by its key. Locations of one project share one object. */
export function nameProjects(all: readonly Location[], aliases: ReadonlyMap<string, string>): Map<string, Project> {
  const locations = new Map(
    all.flatMap((location) => (location.project === null ? [] : [[locationKey(location), location]])),
  );
  const repositories = identifyRepositories(locations);
  const names = new Map(
    [...groupBy(new Set(repositories.values()), (path) => lastPathParts(path)).values()].flatMap((namesakes) => [
      ...shortestNames(namesakes),
    ]),
  );
  const byName = new Map<string, Project>();
  return new Map(
    [...repositories].map(([key, path]) => {
      const name =
        findProjectAlias(locations.get(key)?.project ?? path, aliases) ?? findProjectAlias(path, aliases) ?? names.get(path) ?? path;
      const project = byName.get(name) ?? { name, path };
      byName.set(name, project);
      return [key, project];
    }),
  );
}

/** For each path, the fewest last segments that no other ends in. One with no such ending is left out. */
function shortestNames(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (let depth = 1, left = paths; left.length > 0; depth++) {
    const groups = groupBy(left, (path) => lastPathParts(path, depth));
    const isLonger = (path: string): boolean => path.split("/").length > depth;
    for (const [name, [path = "", other]] of groups) if (other === undefined && isLonger(path)) names.set(path, name);
    left = left.filter((path) => !names.has(path) && isLonger(path));
  }
  return names;
}
