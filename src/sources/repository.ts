import { isAbsolute } from "node:path";
import { normalised, remoteKey } from "../core/paths.js";
import { guessRepository, poolNamesake } from "../core/worktrees.js";
import { isCheckout, repositoryAround } from "../platform/git.js";

export type FoundLocation = { readonly project: string; readonly cwd: string; readonly remote: number | null };

/** What git, the agent's own record or else the path shows of a working directory. */
export function locate(
  cwd: string,
  recorded: { readonly root?: string; readonly remote?: string } = {},
): FoundLocation {
  // A worktree that has gone from `api-worktrees` is still known to be of `api`, if that is a checkout.
  const namesake = poolNamesake(normalised(cwd));
  const beside = namesake !== undefined && isCheckout(namesake) ? namesake : undefined;
  const found = [cwd, recorded.root, beside].flatMap(
    (folder) => (folder && isAbsolute(folder) && repositoryAround(folder)) || [],
  )[0];
  const remoteUrl = recorded.remote ?? found?.remoteUrl;
  const project = found ? normalised(found.root) : guessRepository(normalised(recorded.root ?? cwd));
  return { project, cwd, remote: remoteUrl === undefined ? null : remoteKey(remoteUrl) };
}

export function repositoryOf(cwd: string): string {
  return locate(cwd).project;
}
