import { normalised } from "./paths.js";
import { guessRepository, isInPool, isPlaceless } from "./worktrees.js";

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
  const folder = normalised(cwd);
  return isInPool(folder) && (isPlaceless(project) || project === guessRepository(folder)) ? folder : undefined;
}

/** The same for locations that must have the same project. */
export function locationKey(location: Location): string {
  return `${pooledFolder(location) ?? location.project}\n${location.remote ?? ""}`;
}
