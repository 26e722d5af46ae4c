import { isAbsolute } from "node:path";
import { normalisePath, remoteKey } from "../core/paths.js";
import { findPoolNamesake, guessRepository } from "../core/projects.js";
import { findEnclosingRepository, isCheckout } from "../platform/git.js";

export type FoundLocation = { readonly project: string; readonly cwd: string; readonly remote: number | null };

/** What git, the agent's own record or else the path shows of a working directory. */
export function locate(
  cwd: string,
  recorded: { readonly root?: string; readonly remote?: string } = {},
): FoundLocation {
  // A worktree that has gone from `api-worktrees` is still known to be of `api`, if that is a checkout.
  const namesake = findPoolNamesake(normalisePath(cwd));
  const beside = namesake !== undefined && isCheckout(namesake) ? namesake : undefined;
  const found = [cwd, recorded.root, beside].flatMap(
    (folder) => (folder && isAbsolute(folder) && findEnclosingRepository(folder)) || [],
  )[0];
  const remoteUrl = recorded.remote ?? found?.remoteUrl;
  const project = found ? normalisePath(found.root) : guessRepository(normalisePath(recorded.root ?? cwd));
  return { project, cwd, remote: remoteUrl === undefined ? null : remoteKey(remoteUrl) };
}

export function locateRepository(cwd: string): string {
  return locate(cwd).project;
}
