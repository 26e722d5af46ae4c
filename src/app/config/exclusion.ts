import { comparablePath, isWithin } from "../../core/paths.js";
import { findProjectAlias, type Location, pooledFolder, settingMatchesPath } from "../../core/projects.js";
import { findPoolNamesake } from "../../core/worktrees.js";
import type { Config } from "./settings.js";

/**
 * Whether the `exclude` setting covers a location: by its repository's name or path, by its alias, or by a folder above
 * it.
 */
export function isExcluded(location: Location, { exclude, aliases }: Pick<Config, "exclude" | "aliases">): boolean {
  const { project, cwd } = location;
  if (project === null || exclude.length === 0) return false;
  // When in doubt the location is excluded, since hiding too much can be undone. So letter case is ignored, and a
  // worktree is hidden if it might belong to an excluded project.
  const folder = cwd ? foldName(comparablePath(cwd)) : "";
  const repositories = [project, findPoolNamesake(pooledFolder(location) ?? "") ?? project];
  const aliased = repositories.map((path) => foldName(findProjectAlias(path, aliases) ?? ""));
  return exclude.some(
    (setting) =>
      aliased.includes(foldName(setting)) ||
      repositories.some((path) => settingMatchesPath(foldName(setting), foldName(path))) ||
      isWithin(folder, foldName(comparablePath(setting))),
  );
}

/**
 * A name without its letter case, in one Unicode form: macOS may store an accent apart from its letter, while a
 * keyboard types one character.
 */
function foldName(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
