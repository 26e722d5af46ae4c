/** A visit is a turn that starts outside the repository in which its chat began. */

import { isGuessed, type Location } from "./location.js";
import { comparablePath, isHomeOrAbove, isWithin } from "./paths.js";

/**
 * The repositories that a visit may be to, the likeliest first. Where git could not place its folder, that may lie in a
 * project further up. A folder that also holds the chat's own project, or a whole home, is no such project.
 */
export function listVisitedRepositories(visit: Location, start: Location): string[] {
  if (visit.project === null) return [];
  const repositories = [visit.project];
  if (!isGuessed(visit)) return repositories;

  const own = comparablePath(start.project ?? "");
  for (let folder = parentOf(visit.project); !isHomeOrAbove(folder); folder = parentOf(folder)) {
    const comparable = comparablePath(folder);
    if (comparable !== own && isWithin(own, comparable)) break;
    repositories.push(folder);
  }
  return repositories;
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}
