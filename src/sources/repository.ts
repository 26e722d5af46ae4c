/** Finds the repository, and so the project, that a working directory belongs to. */

import { isAbsolute } from "node:path";
import { normalisePath, remoteKey } from "../core/paths.js";
import { findPoolNamesake, guessRepository } from "../core/worktrees.js";
import { findEnclosingRepository, isCheckout } from "../platform/git.js";

/** `remote` is a hash of the repository's remote, which tells two repositories of one name apart. */
export type FoundLocation = { readonly project: string; readonly cwd: string; readonly remote: number | null };

/** The repository's folder and the URL of its remote, where the agent wrote them into its transcript. */
type RecordedRepository = { readonly root?: string; readonly remote?: string };

/**
 * Finds a working directory's repository on disk. If the folder no longer exists, the repository that the agent
 * recorded is used, or else it is guessed from the path.
 */
export function locate(cwd: string, recorded: RecordedRepository = {}): FoundLocation {
  const found = findFirstRepository([cwd, recorded.root, findCheckoutBesidePool(cwd)]);
  const remoteUrl = recorded.remote ?? found?.remoteUrl;
  const project = found ? normalisePath(found.root) : guessRepository(normalisePath(recorded.root ?? cwd));
  return { project, cwd, remote: remoteUrl === undefined ? null : remoteKey(remoteUrl) };
}

/** The folder of the repository that a working directory belongs to. */
export function locateRepository(cwd: string): string {
  return locate(cwd).project;
}

/** A deleted worktree in the folder `api-worktrees` still belongs to `api`, if `api` is a checkout. */
function findCheckoutBesidePool(cwd: string): string | undefined {
  const namesake = findPoolNamesake(normalisePath(cwd));
  return namesake !== undefined && isCheckout(namesake) ? namesake : undefined;
}

function findFirstRepository(
  folders: readonly (string | undefined)[],
): ReturnType<typeof findEnclosingRepository> | undefined {
  for (const folder of folders) {
    if (!folder || !isAbsolute(folder)) continue;
    const repository = findEnclosingRepository(folder);
    if (repository) return repository;
  }
  return undefined;
}
