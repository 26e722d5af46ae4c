/**
 * Names the project that a chat ran in. It takes three steps: fold each worktree into its repository, find which
 * locations are one repository, and give each repository a name. Paths here have forward slashes.
 */

import { groupBy } from "./collections.js";
import { comparablePath, isWithin, lastPathParts, normalisePath } from "./paths.js";
import {
  guessRepository,
  isPlaceless,
  isPooledWorktree,
  type KnownRepositories,
  matchPooledWorktree,
} from "./worktrees.js";

export type Project = {
  /** The last part of the repository's path, with more parts where two repositories share that name. */
  readonly name: string;
  readonly path: string | null;
};

export const NO_PROJECT: Project = { name: "(no project)", path: null };

/** What was recorded of where a chat ran. */
export type Location = {
  /** The repository's path, as far as git or the folder's path showed it at the time. */
  readonly project: string | null;
  readonly cwd?: string | null;
  /** The hash of the repository's remote, from `remoteKey`. */
  readonly remote?: number | null;
};

/** The project of each location, by its `locationKey`. Locations of one project share one object. */
export function nameProjects(all: readonly Location[], aliases: ReadonlyMap<string, string>): Map<string, Project> {
  const locations = new Map<string, Location>();
  for (const location of all) {
    if (location.project !== null) locations.set(locationKey(location), location);
  }
  const repositories = identifyRepositories(locations);
  const shortNames = findShortestNames([...new Set(repositories.values())]);

  const byName = new Map<string, Project>();
  const byKey = new Map<string, Project>();
  for (const [key, path] of repositories) {
    const recordedPath = locations.get(key)?.project ?? path;
    const alias = findProjectAlias(recordedPath, aliases) ?? findProjectAlias(path, aliases);
    const name = alias ?? shortNames.get(path) ?? path;
    const project = byName.get(name) ?? { name, path };
    byName.set(name, project);
    byKey.set(key, project);
  }
  return byKey;
}

/** For each path, the fewest last parts that no other path ends in. A path with no unique ending is left out. */
function findShortestNames(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const namesakes of groupBy(paths, (path) => lastPathParts(path)).values()) {
    let unnamed: string[] = namesakes;
    for (let depth = 1; unnamed.length > 0; depth++) {
      const hasMoreParts = (path: string): boolean => path.split("/").length > depth;
      for (const [name, group] of groupBy(unnamed, (path) => lastPathParts(path, depth))) {
        if (group.length === 1 && hasMoreParts(group[0])) names.set(group[0], name);
      }
      unnamed = unnamed.filter((path) => !names.has(path) && hasMoreParts(path));
    }
  }
  return names;
}

// Settings that refer to a project.

/** Whether a setting, which gives a name or a path, means the repository at `path`. A path covers what is below it. */
export function settingMatchesPath(setting: string, path: string): boolean {
  return isWithin(comparablePath(path), comparablePath(setting)) || path.endsWith(`/${normalisePath(setting)}`);
}

export function findProjectAlias(path: string, aliases: ReadonlyMap<string, string>): string | undefined {
  for (const [setting, name] of aliases) if (settingMatchesPath(setting, path)) return name;
  return undefined;
}

/** Each client, with the names and paths of its projects. */
export type Clients = ReadonlyMap<string, readonly string[]>;

/** The client whose setting matches the project best, by `rankProjectSetting`. */
export function findProjectClient(
  project: Project,
  repositories: readonly string[],
  clients: Clients,
): string | undefined {
  let best: { client?: string; rank: number } = { rank: 0 };
  for (const [client, settings] of clients) {
    for (const setting of settings) {
      const rank = rankProjectSetting(setting, project, repositories);
      if (rank > best.rank) best = { client, rank };
    }
  }
  return best.client;
}

/**
 * How closely a setting matches a project, or 0 if it does not. The project's own name outranks a folder that the
 * project lies in, and an inner folder outranks an outer one.
 */
export function rankProjectSetting(setting: string, project: Project, repositories: readonly string[]): number {
  if (setting.toLowerCase() === project.name.toLowerCase()) return Infinity;
  return repositories.some((path) => settingMatchesPath(setting, path)) ? comparablePath(setting).length : 0;
}

// Which locations are one repository.

/** A key that is equal for locations which must have the same project. */
export function locationKey(location: Location): string {
  return `${pooledFolder(location) ?? location.project}\n${location.remote ?? ""}`;
}

/** A location, with its worktree folded into the repository at `path`. */
type ResolvedLocation = { readonly key: string; readonly path: string; readonly remote: number | null };

/** The repositories that have been told apart so far, each known by one path. */
type RepositoryIndex = {
  readonly pathByKey: Map<string, string>;
  readonly pathByRemote: Map<number, string>;
  readonly remotesByPath: Map<string, Set<number>>;
};

/**
 * Gives each location's key the one path that stands for its repository, sorted by that path. Locations are joined by
 * their remotes, by the spellings of a path, and last by name.
 */
export function identifyRepositories(locations: ReadonlyMap<string, Location>): Map<string, string> {
  const known = collectKnownRepositories(locations.values());
  const resolved: ResolvedLocation[] = [];
  for (const [key, location] of locations) {
    resolved.push({ key, path: resolveRepository(location, known), remote: location.remote ?? null });
  }
  // The first path seen for a repository becomes its identity, so the shortest paths are sorted first.
  resolved.sort((a, b) => a.path.length - b.path.length || (a.path < b.path ? -1 : 1));

  const index = joinByPathAndRemote(resolved.filter(({ path }) => !isPlaceless(path)));
  const placeless = resolved.filter(({ path }) => isPlaceless(path));
  joinByName(placeless, index);
  return new Map([...index.pathByKey].sort(([, a], [, b]) => (a < b ? -1 : 1)));
}

function joinByPathAndRemote(locations: readonly ResolvedLocation[]): RepositoryIndex {
  const index: RepositoryIndex = { pathByKey: new Map(), pathByRemote: new Map(), remotesByPath: new Map() };
  for (const spellings of groupBy(locations, ({ path }) => comparablePath(path)).values()) {
    const remotes = new Set(spellings.map(({ remote }) => remote).filter((remote) => remote !== null));
    const [remote] = remotes;
    let path = spellings[0].path;
    // A folder that has had several remotes, such as a container's /workspace, is not merged with any of their
    // repositories.
    if (remote !== undefined && remotes.size === 1) {
      path = index.pathByRemote.get(remote) ?? path;
      index.pathByRemote.set(remote, path);
    }
    index.remotesByPath.set(path, remotes);
    for (const { key } of spellings) index.pathByKey.set(key, path);
  }
  return index;
}

/**
 * Adds the locations that have a repository's name but not its path (see `isPlaceless`) to the index. Each joins the
 * repository with the same remote, or else the only repository with the same name.
 */
function joinByName(placeless: readonly ResolvedLocation[], index: RepositoryIndex): void {
  const placedByName = groupBy(index.remotesByPath.keys(), foldedName);
  const unplacedByName = new Map<string, string>();
  for (const { key, path, remote } of placeless) {
    const mayBeSame = (other: string): boolean => {
      const remotes = index.remotesByPath.get(other);
      return remote === null || !remotes?.size || remotes.has(remote);
    };
    const name = foldedName(path);
    const namesakes = placedByName.get(name)?.filter(mayBeSame) ?? [];
    const sameRemote = remote === null ? undefined : index.pathByRemote.get(remote);
    const onlyNamesake = namesakes.length === 1 ? namesakes[0] : undefined;
    const repository = sameRemote || onlyNamesake || unplacedByName.get(name) || path;

    if (repository === path) unplacedByName.set(name, path);
    if (remote !== null && !index.pathByRemote.has(remote)) index.pathByRemote.set(remote, repository);
    index.pathByKey.set(key, repository);
  }
}

/** The last part of a path, in lower case. */
function foldedName(path: string): string {
  return lastPathParts(path).toLowerCase();
}

/** Orders two records of where one chat ran, the better first. Ties go by their text, so that every store agrees. */
export function compareLocations(a: Location, b: Location): number {
  const difference = scoreLocation(b) - scoreLocation(a);
  if (difference !== 0) return difference;
  const textA = `${a.project}\n${a.cwd}\n${a.remote}`;
  const textB = `${b.project}\n${b.cwd}\n${b.remote}`;
  if (textA === textB) return 0;
  return textA < textB ? -1 : 1;
}

/** How informative a location is. A repository that git named scores higher than a guess from the folder's path. */
function scoreLocation({ project, cwd, remote }: Location): number {
  if (project === null) return 0;
  let score = 1;
  if (!isProjectGuessed({ project, cwd })) score += 2;
  if (remote) score += 1;
  return score;
}

/**
 * Whether the location's project was only guessed from the folder's path, and not named by git. This also recognises
 * the guesses that earlier releases of nem stored.
 */
export function isProjectGuessed({ project, cwd }: Location): boolean {
  if (project === null || isPlaceless(project)) return true;
  if (typeof cwd !== "string") return false;
  const folder = normalisePath(cwd);
  return project === folder || project === guessRepository(folder);
}

/** The location's folder, if that is a worktree in a pool and git did not name its repository. */
export function pooledFolder({ project, cwd }: Location): string | undefined {
  // Every pool has "work" in its path, which rules out most folders cheaply.
  if (!project || !cwd?.includes("work")) return undefined;
  const folder = normalisePath(cwd);
  if (!isPooledWorktree(folder)) return undefined;
  return isPlaceless(project) || project === guessRepository(folder) ? folder : undefined;
}

/**
 * Collects the repositories whose paths the locations give. They help to decide which repository a worktree in a pool
 * belongs to.
 */
export function collectKnownRepositories(locations: Iterable<Location>): KnownRepositories {
  const paths = new Set<string>();
  const names = new Set<string>();
  for (const location of locations) {
    if (location.project === null || isPlaceless(location.project)) continue;
    paths.add(comparablePath(location.project));
    // A repository that was only guessed, such as `api` for `api-worktrees/fix`, is known by its path but not by its
    // name. It then applies to its own pool, and cannot attract the worktrees of other pools.
    if (!pooledFolder(location)) names.add(foldedName(location.project));
  }
  return { hasPath: (path) => paths.has(comparablePath(path)), hasName: (name) => names.has(foldedName(name)) };
}

/** The path of a location's repository, or "" if it has none. */
export function resolveRepository(location: Location, known: KnownRepositories): string {
  const folder = pooledFolder(location);
  return folder ? matchPooledWorktree(folder, known) : (location.project ?? "");
}
