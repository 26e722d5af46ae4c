import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { readTextOrEmpty } from "./side-file.js";

export type Repository = {
  /** For a worktree, it is that of the repository that it was made from. */
  readonly root: string;
  readonly remoteUrl: string | undefined;
};

/** The repository that a folder lies in. A folder that is gone may have been one of its own, whatever lies above it now. */
export function findEnclosingRepository(start: string): Repository | undefined {
  const folder = existsSync(start) ? findEnclosingCheckout(start) : undefined;
  if (folder === undefined) return undefined;
  const { root, remoteUrl } = readCheckout(folder);
  // A clone of a checkout on this disk is of the same repository as that checkout.
  const isLocalClone = remoteUrl !== undefined && isAbsolute(remoteUrl) && isCheckout(remoteUrl);
  return { root, remoteUrl: (isLocalClone && readCheckout(remoteUrl).remoteUrl) || remoteUrl };
}

function readCheckout(folder: string): Repository {
  const link = /^gitdir: (.+?)(?=[\\/]worktrees[\\/][^\\/]+\s*$)/.exec(readTextOrEmpty(join(folder, ".git")))?.[1];
  const git = resolve(folder, link ?? ".git");
  const isOwn = /(?:[\\/]\.bare|\.git)$/.test(git);
  return {
    root: isOwn ? git.replace(/(?:[\\/]\.(?:git|bare)|\.git)$/, "") : folder,
    remoteUrl: findRemoteUrl(readTextOrEmpty(join(git, "config"))),
  };
}

/** The address of `origin` or, where no remote has that name, of the first. */
function findRemoteUrl(config: string): string | undefined {
  const remotes = [...config.matchAll(/^\[remote "(.*)"\][^[]*?^\s*url\s*=\s*(.*\S)/gm)];
  return (remotes.find(([, name]) => name === "origin") ?? remotes[0])?.[2];
}

export function findEnclosingCheckout(start: string): string | undefined {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) if (isCheckout(folder)) return folder;
  return undefined;
}

/** A sandbox leaves an empty `.git`, folder or file, where it may write. That is no repository. */
export function isCheckout(folder: string): boolean {
  const marker = join(folder, ".git");
  return existsSync(join(marker, "HEAD")) || readTextOrEmpty(marker).startsWith("gitdir:");
}
