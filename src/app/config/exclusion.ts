import { comparablePath, isWithin } from "../../core/paths.js";
import {
  findPoolNamesake,
  findProjectAlias,
  type Location,
  pooledFolder,
  settingMatchesPath,
} from "../../core/projects.js";
import type { Config } from "./settings.js";

/** Whether `exclude` covers it: by its repository's name or path, by its alias, or by a folder above where it ran. */
export function isExcluded(location: Location, { exclude, aliases }: Pick<Config, "exclude" | "aliases">): boolean {
  const { project, cwd } = location;
  if (project === null || exclude.length === 0) return false;
  // Hiding too much can be undone, so letter case never counts here, and a worktree that may be the project's is hidden.
  const folder = cwd ? fold(comparablePath(cwd)) : "";
  const repositories = [project, findPoolNamesake(pooledFolder(location) ?? "") ?? project];
  const aliased = repositories.map((path) => fold(findProjectAlias(path, aliases) ?? ""));
  return exclude.some(
    (setting) =>
      aliased.includes(fold(setting)) ||
      repositories.some((path) => settingMatchesPath(fold(setting), fold(path))) ||
      isWithin(folder, fold(comparablePath(setting))),
  );
}

/** macOS may store an accent apart from its letter, where a keyboard types the two as one character. */
function fold(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
