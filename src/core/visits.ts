/**
 * A visit is a turn that starts outside the repository in which its chat began. This file decides which project a visit
 * counts towards.
 */

import { comparablePath, isHomeOrAbove, isWithin } from "./paths.js";
import {
  findProjectAlias,
  identifyRepositories,
  isProjectGuessed,
  type Location,
  locationKey,
  type Project,
} from "./projects.js";

/** Where a visiting turn started, and where its chat began. */
export type Visit = { readonly location: Location; readonly start: Location };

/** A key that is equal for visits which must go to the same project. */
export function visitKey({ location, start }: Visit): string {
  return `${location.cwd}\n${locationKey(location)}\n${locationKey(start)}`;
}

/**
 * The project that each visit is to, or undefined if no chat began in that project. `starts` are the locations in which
 * chats began, and `projects` are their projects by `locationKey`.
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
    byPath.set(comparablePath(start.project), project);
    byPath.set(repositoryAt(start), project);
  }
  const byName = new Map([...projects.values()].map((project) => [project.name, project]));

  return visits.map(({ location, start }) => {
    const sameRepository = byPath.get(repositoryAt(location));
    if (sameRepository) return sameRepository;
    const [path = "", ...foldersAbove] = listVisitedRepositories(location, start);
    const alias = findProjectAlias(path, aliases);
    const aliased = alias === undefined ? undefined : byName.get(alias);
    return aliased ?? foldersAbove.map((folder) => byPath.get(comparablePath(folder))).find(Boolean);
  });
}

/**
 * The repositories that a visit may belong to, the likeliest first. If git did not name the visited folder's
 * repository, any parent folder may be the project. The search stops before a home folder, and before a folder above
 * the chat's own project.
 */
export function listVisitedRepositories(visit: Location, start: Location): string[] {
  if (visit.project === null) return [];
  const repositories = [visit.project];
  if (!isProjectGuessed(visit)) return repositories;

  const ownPath = comparablePath(start.project ?? "");
  for (let folder = parentFolder(visit.project); !isHomeOrAbove(folder); folder = parentFolder(folder)) {
    const comparable = comparablePath(folder);
    if (comparable !== ownPath && isWithin(ownPath, comparable)) break;
    repositories.push(folder);
  }
  return repositories;
}

function parentFolder(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/**
 * The repository whose branch a turn is on. A folder inside the chat's own repository is on that repository's branch.
 */
export function findTurnRepository(visited: Location | undefined, start: Location): string | null {
  return visited?.project && !isWithin(visited.project, start.project ?? "") ? visited.project : start.project;
}
