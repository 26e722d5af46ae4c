import { execFile } from "node:child_process";
import type { Environment } from "./environment.js";
import { isCheckout } from "./git.js";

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
