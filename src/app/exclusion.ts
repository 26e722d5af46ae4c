import { aliasOf, isMeant, isWithin, normalised } from "../core/projects.js";
import type { Config } from "./config.js";

/** Where a chat or an ETA belongs. */
export type Whereabouts = { readonly project: string | null; readonly cwd?: string | null };

/** Whether `exclude` covers it: by its repository's name or path, by its alias, or by a folder above where it ran. */
export function isExcluded({ project, cwd }: Whereabouts, { exclude, aliases }: Config): boolean {
  if (project === null || exclude.length === 0) return false;
  const alias = aliasOf(project, aliases)?.toLowerCase();
  return exclude.some((typed) => {
    const setting = normalised(typed).toLowerCase();
    return (
      setting === alias ||
      isMeant(setting, project.toLowerCase()) ||
      (!!cwd && isWithin(normalised(cwd).toLowerCase(), setting))
    );
  });
}
