import { normalisePath } from "./paths.js";
import { guessRepository, isInPool, isPlaceless, type KnownRepositories, repositoryAmong } from "./worktrees.js";

/** What was recorded of where a chat ran. */
export type Location = {
  /** The repository's path, as far as git or the path showed it then. */
  readonly project: string | null;
  readonly cwd?: string | null;
  /** The key of the repository's remote. */
  readonly remote?: number | null;
};

/** The folder of a worktree in a pool, where git did not say whose it is. */
export function pooledFolder({ project, cwd }: Location): string | undefined {
  if (!project || !cwd?.includes("work")) return undefined;
  const folder = normalisePath(cwd);
  return isInPool(folder) && (isPlaceless(project) || project === guessRepository(folder)) ? folder : undefined;
}

/** The same for locations that must have the same project. */
export function locationKey(location: Location): string {
  return `${pooledFolder(location) ?? location.project}\n${location.remote ?? ""}`;
}

/** The repository of a location that has one, given those that are known. */
export function resolveRepository(location: Location, known: KnownRepositories): string {
  const folder = pooledFolder(location);
  return folder ? repositoryAmong(folder, known) : (location.project ?? "");
}

/** How much a location says. A folder that git has placed in a repository says more than a guess from its path. */
function weightOf({ project, cwd, remote }: Location): number {
  if (project === null) return 0;
  return 1 + (isProjectGuessed({ project, cwd }) ? 0 : 2) + (remote ? 1 : 0);
}

/** Whether the project is no more than what the folder's path suggests, now or to an earlier release. */
export function isProjectGuessed({ project, cwd }: Location): boolean {
  if (project === null || isPlaceless(project)) return true;
  return typeof cwd === "string" && [normalisePath(cwd), guessRepository(normalisePath(cwd))].includes(project);
}

/** Orders two accounts of where one chat ran, the better first. Equals are ordered by their text, so that every store agrees. */
export function compareLocations(a: Location, b: Location): number {
  const text = ({ project, cwd, remote }: Location): string => `${project}\n${cwd}\n${remote}`;
  return weightOf(b) - weightOf(a) || Number(text(a) > text(b)) - Number(text(a) < text(b));
}
