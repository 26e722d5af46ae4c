/** A visit is a turn that starts outside the repository in which its chat began. */

import { comparablePath, isHomeOrAbove, isWithin } from "./paths.js";
import {
  findProjectAlias,
  identifyRepositories,
  isProjectGuessed,
  type Location,
  locationKey,
  type Project,
} from "./projects.js";

/**
 * The repositories that a visit may be to, the likeliest first. Where git could not place its folder, that may lie in a
 * project further up. A folder that also holds the chat's own project, or a whole home, is no such project.
 */
export function listVisitedRepositories(visit: Location, start: Location): string[] {
  if (visit.project === null) return [];
  const repositories = [visit.project];
  if (!isProjectGuessed(visit)) return repositories;

  const own = comparablePath(start.project ?? "");
  for (let folder = parentOf(visit.project); !isHomeOrAbove(folder); folder = parentOf(folder)) {
    const comparable = comparablePath(folder);
    if (comparable !== own && isWithin(own, comparable)) break;
    repositories.push(folder);
  }
  return repositories;
}

/** A visit, with where its chat began. */
export type Visit = { readonly location: Location; readonly start: Location };

/** The same for visits that must go to the same project. */
export function visitKey({ location, start }: Visit): string {
  return `${location.cwd}\n${locationKey(location)}\n${locationKey(start)}`;
}

/**
 * Gives the project of each of these visits: the one that it is to, if some chat began there, and otherwise undefined.
 * `projects` are those of `starts`, by their `locationKey`.
 */
export function findVisitedProjects(
  visits: readonly Visit[],
  starts: readonly Location[],
  projects: ReadonlyMap<string, Project>,
  aliases: ReadonlyMap<string, string>,
): (Project | undefined)[] {
  if (visits.length === 0) return [];
  const located = [...starts, ...visits.map(({ location }) => location)].filter(({ project }) => project !== null);
  const repositories = identifyRepositories(new Map(located.map((location) => [locationKey(location), location])));
  const repositoryAt = (location: Location): string => comparablePath(repositories.get(locationKey(location)) ?? "");

  const byPath = new Map<string, Project | undefined>();
  for (const start of starts) {
    if (start.project === null) continue;
    const project = projects.get(locationKey(start));
    byPath.set(comparablePath(start.project), project).set(repositoryAt(start), project);
  }
  const byName = new Map([...projects.values()].map((project) => [project.name, project]));

  return visits.map(({ location, start }) => {
    const [path = "", ...above] = listVisitedRepositories(location, start);
    const alias = findProjectAlias(path, aliases);
    const candidates = [repositoryAt(location), ...above.map(comparablePath)].map((one) => byPath.get(one));
    return [candidates[0], alias === undefined ? undefined : byName.get(alias), ...candidates].find(Boolean);
  });
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** The repository whose branch a turn is on. A folder inside the chat's own repository has that one's. */
export function findTurnRepository(visited: Location | undefined, start: Location): string | null {
  return visited?.project && !isWithin(visited.project, start.project ?? "") ? visited.project : start.project;
}
