/** Tells which locations are one repository: by their remotes, by the spellings of a path, and last by name. */

import { groupBy } from "./group-by.js";
import type { Location } from "./location.js";
import { pooledFolder, resolveRepository } from "./location.js";
import { comparablePath, lastPathParts } from "./paths.js";
import { isPlaceless, type KnownRepositories } from "./worktrees.js";

type Entry = { readonly key: string; readonly path: string; readonly remote: number | null };

/** One path for each repository, by the keys of its locations, in the order of those paths. */
export function identifyRepositories(locations: ReadonlyMap<string, Location>): Map<string, string> {
  const known = collectKnownRepositories(locations.values());
  const entries = [...locations]
    .map(
      ([key, location]): Entry => ({ key, path: resolveRepository(location, known), remote: location.remote ?? null }),
    )
    .sort((a, b) => a.path.length - b.path.length || (a.path < b.path ? -1 : 1));
  const byKind = groupBy(entries, ({ path }) => isPlaceless(path));

  const repositories = new Map<string, string>();
  const byRemote = new Map<number, string>();
  const remotesOf = new Map<string, Set<number>>();
  for (const spellings of groupBy(byKind.get(false) ?? [], ({ path }) => comparablePath(path)).values()) {
    const remotes = new Set(spellings.flatMap(({ remote }) => remote ?? []));
    // A folder that has held several repositories, such as a container's /workspace, joins none of them.
    const [remote] = remotes.size === 1 ? remotes : [];
    const path = (remote !== undefined && byRemote.get(remote)) || (spellings[0]?.path ?? "");
    if (remote !== undefined) byRemote.set(remote, path);
    remotesOf.set(path, remotes);
    for (const { key } of spellings) repositories.set(key, path);
  }

  const namesakes = groupBy(remotesOf.keys(), nameOf);
  const homeless = new Map<string, string>();
  for (const { key, path, remote } of byKind.get(true) ?? []) {
    const mayBeSame = (other: string): boolean =>
      remote === null || !remotesOf.get(other)?.size || Boolean(remotesOf.get(other)?.has(remote));
    const [only, another] = namesakes.get(nameOf(path))?.filter(mayBeSame) ?? [];
    const repository =
      (remote !== null && byRemote.get(remote)) ||
      (another === undefined && only) ||
      homeless.get(nameOf(path)) ||
      path;
    if (repository === path) homeless.set(nameOf(path), path);
    if (remote !== null && !byRemote.has(remote)) byRemote.set(remote, repository);
    repositories.set(key, repository);
  }
  return new Map([...repositories].sort(([, a], [, b]) => (a < b ? -1 : 1)));
}

/** The repositories that these locations place, by which the worktrees of a pool are told. */
export function collectKnownRepositories(locations: Iterable<Location>): KnownRepositories {
  const paths = new Set<string>();
  const names = new Set<string>();
  for (const location of locations) {
    if (location.project === null || isPlaceless(location.project)) continue;
    paths.add(comparablePath(location.project));
    // A guess such as `api` for `api-worktrees/fix` holds for the rest of its pool, but lends its name to no other.
    if (!pooledFolder(location)) names.add(nameOf(location.project));
  }
  return { hasPath: (path) => paths.has(comparablePath(path)), hasName: (name) => names.has(nameOf(name)) };
}

function nameOf(path: string): string {
  return lastPathParts(path).toLowerCase();
}
