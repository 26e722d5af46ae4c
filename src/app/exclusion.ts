import type { Location } from "../core/location.js";
import { comparablePath, isWithin } from "../core/paths.js";
import { aliasOf, isMeant } from "../core/projects.js";
import type { Config } from "./config.js";

/** Whether `exclude` covers it: by its repository's name or path, by its alias, or by a folder above where it ran. */
export function isExcluded({ project, cwd }: Location, { exclude, aliases }: Config): boolean {
  if (project === null || exclude.length === 0) return false;
  const alias = aliasOf(project, aliases)?.toLowerCase();
  // Hiding too much can be undone, so letter case never counts here.
  const folder = cwd ? comparablePath(cwd).toLowerCase() : "";
  return exclude.some(
    (setting) =>
      setting.toLowerCase() === alias ||
      isMeant(setting.toLowerCase(), project.toLowerCase()) ||
      isWithin(folder, comparablePath(setting).toLowerCase()),
  );
}
