import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "./environment.js";
import { readTextOrEmpty } from "./files/optional-files.js";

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

const LIMITS = { timeout: 20_000, maxBuffer: 2 ** 28 };
/** Plumbing runs no pager and checks no signature. With no protocol allowed, a partial clone fetches nothing. */
const LIST = [
  "-c",
  "protocol.allow=never",
  "rev-list",
  "--no-walk",
  "--ignore-missing",
  "--encoding=UTF-8",
  "--format=%H %s",
  "--stdin",
];

/** By hash, as it was given. It lacks those that are not in the repository, and all if git cannot read it. */
export async function queryCommitSubjects(
  root: string,
  hashes: readonly string[],
  { variables }: Environment,
): Promise<Map<string, string>> {
  if (!isCheckout(root)) return new Map();
  // Inside a git hook these would name another repository.
  const env = { ...variables, GIT_DIR: undefined, GIT_COMMON_DIR: undefined, GIT_OBJECT_DIRECTORY: undefined };
  const { execFile } = process.getBuiltinModule("node:child_process");
  const output = await new Promise<string>((resolve) => {
    const git = execFile("git", ["-C", root, ...LIST], { ...LIMITS, env, windowsHide: true }, (_, listed) =>
      resolve(listed),
    );
    git.stdin?.on("error", () => undefined).end(hashes.map((hash) => `${hash}^{commit}\n`).join(""));
  });
  const [wanted, lengths] = [new Set(hashes), [...new Set(hashes.map(({ length }) => length))]];
  return new Map(
    [...output.matchAll(/^([\da-f]{40,64}) ([^\n]*)/gm)].flatMap(([, whole = "", subject = ""]) =>
      lengths
        .map((length) => whole.slice(0, length))
        .flatMap((hash) => (wanted.has(hash) ? [[hash, subject] as const] : [])),
    ),
  );
}
