/**
 * Reads git repositories. A repository's root and remote come from the files in `.git`, and commit subjects from
 * running git.
 */

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "./environment.js";
import { readTextOrEmpty } from "./files/optional-files.js";

export type Repository = {
  /** The repository's folder. For a worktree, this is the folder of the repository that it was made from. */
  readonly root: string;
  readonly remoteUrl: string | undefined;
};

/**
 * The repository that contains a folder. Undefined if the folder no longer exists: it may have been a repository
 * itself, so its parents are not searched.
 */
export function findEnclosingRepository(start: string): Repository | undefined {
  const folder = existsSync(start) ? findEnclosingCheckout(start) : undefined;
  if (folder === undefined) return undefined;
  const { root, remoteUrl } = readCheckout(folder);
  // A clone of a checkout on this disk counts as the same repository, so it takes that checkout's remote.
  const isLocalClone = remoteUrl !== undefined && isAbsolute(remoteUrl) && isCheckout(remoteUrl);
  const upstreamUrl = isLocalClone ? readCheckout(remoteUrl).remoteUrl : undefined;
  return { root, remoteUrl: upstreamUrl ?? remoteUrl };
}

function readCheckout(folder: string): Repository {
  // In a worktree, `.git` is a file that says `gitdir: GIT_FOLDER/worktrees/NAME`.
  const sharedGitFolder = /^gitdir: (.+?)(?=[\\/]worktrees[\\/][^\\/]+\s*$)/.exec(
    readTextOrEmpty(join(folder, ".git")),
  )?.[1];
  const git = resolve(folder, sharedGitFolder ?? ".git");
  // If the git folder is called `ROOT/.git`, `ROOT/.bare` or `ROOT.git`, the repository's root is `ROOT`.
  const tellsRoot = /(?:[\\/]\.bare|\.git)$/.test(git);
  return {
    root: tellsRoot ? git.replace(/(?:[\\/]\.(?:git|bare)|\.git)$/, "") : folder,
    remoteUrl: findRemoteUrl(readTextOrEmpty(join(git, "config"))),
  };
}

/** The URL of `origin` or, where no remote has that name, of the first remote. */
function findRemoteUrl(config: string): string | undefined {
  const remotes = [...config.matchAll(/^\[remote "(.*)"\][^[]*?^\s*url\s*=\s*(.*\S)/gm)];
  return (remotes.find(([, name]) => name === "origin") ?? remotes[0])?.[2];
}

export function findEnclosingCheckout(start: string): string | undefined {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (isCheckout(folder)) return folder;
  }
  return undefined;
}

/**
 * Whether a folder is the top of a checkout. A sandbox may leave an empty `.git`, folder or file, which does not count.
 */
export function isCheckout(folder: string): boolean {
  const marker = join(folder, ".git");
  return existsSync(join(marker, "HEAD")) || readTextOrEmpty(marker).startsWith("gitdir:");
}

const REV_LIST_LIMITS = { timeout: 20_000, maxBuffer: 2 ** 28 };
/**
 * Lists the commits named on standard input. As a plumbing command, `rev-list` runs no pager and checks no signature.
 * With no protocol allowed, a partial clone fetches nothing.
 */
const REV_LIST_ARGUMENTS = [
  "-c",
  "protocol.allow=never",
  "rev-list",
  "--no-walk",
  "--ignore-missing",
  "--encoding=UTF-8",
  "--format=%H %s",
  "--stdin",
];

/**
 * Each commit's subject, by its hash as given, which may be short. Commits that git cannot find or read are left out.
 */
export async function queryCommitSubjects(
  root: string,
  hashes: readonly string[],
  { variables }: Environment,
): Promise<Map<string, string>> {
  if (!isCheckout(root)) return new Map();
  // Inside a git hook, these variables would point git at another repository.
  const env = { ...variables, GIT_DIR: undefined, GIT_COMMON_DIR: undefined, GIT_OBJECT_DIRECTORY: undefined };
  // Hooks load this file, so `node:child_process`, which takes 3 ms to load, is loaded only here.
  const { execFile } = process.getBuiltinModule("node:child_process");
  const output = await new Promise<string>((resolve) => {
    const git = execFile(
      "git",
      ["-C", root, ...REV_LIST_ARGUMENTS],
      { ...REV_LIST_LIMITS, env, windowsHide: true },
      (_, listed) => resolve(listed),
    );
    // If git exits early, the write fails, and whatever it has listed is the answer.
    git.stdin?.on("error", () => undefined).end(hashes.map((hash) => `${hash}^{commit}\n`).join(""));
  });
  return matchSubjects(output, hashes);
}

function matchSubjects(revList: string, hashes: readonly string[]): Map<string, string> {
  const wanted = new Set(hashes);
  const lengths = new Set(hashes.map(({ length }) => length));
  const subjects = new Map<string, string>();
  for (const [, fullHash = "", subject = ""] of revList.matchAll(/^([\da-f]{40,64}) ([^\n]*)/gm)) {
    for (const length of lengths) {
      const hash = fullHash.slice(0, length);
      if (wanted.has(hash)) subjects.set(hash, subject);
    }
  }
  return subjects;
}
