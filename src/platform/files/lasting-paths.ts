/** Which paths to a program will still be there after an upgrade. */

import { existsSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { resolveRealPath } from "./identity.js";

/** A folder named for one release: `22.1.0`, `v22.1.0`, `nem-timing@0.1.0`. */
const RELEASE = /(?<=[\\/])[^\\/]*?(\d+)\.\d+\.\d+[^\\/]*(?=[\\/])/;
/** Where npx, `pnpm dlx`, `yarn dlx` and bunx unpack a package. */
const PACKAGE_CACHE = /[\\/](?:_npx|dlx|dlx-\d+|bunx-[^\\/]*)[\\/]/;
/** Links that last only as long as one shell, one login or one project's install. */
const TEMPORARY_LINK = /[\\/](?:fnm_multishells|node_modules[\\/]\.bin|\.direnv)[\\/]|^\/run\/user\//;

export function isInPackageCache(path: string): boolean {
  return PACKAGE_CACHE.test(path);
}

/** The path up to and including its folder that is named for a release, if it has one. */
export function findReleaseFolder(path: string): string | undefined {
  const found = RELEASE.exec(path);
  return found ? path.slice(0, found.index + found[0].length) : undefined;
}

export function isLasting(path: string): boolean {
  return isAbsolute(path) && !RELEASE.test(path) && !TEMPORARY_LINK.test(path) && !isInPackageCache(path);
}

export function isSameFile(one: string, other: string): boolean {
  return existsSync(one) && resolveRealPath(one) === resolveRealPath(other);
}

/**
 * A link to this Node that an upgrade will point at the next Node, or else this Node's own path. The shims of Volta,
 * mise and asdf do not qualify: they choose a Node by the current project, which may be too old for nem.
 */
export function findLastingNode(node: string, searchPath: string): string {
  const onPath = searchPath.split(delimiter).map((folder) => join(folder, basename(node)));
  const candidates = [...onPath, ...listManagerLinks(node)];
  if (onPath.includes(node)) candidates.unshift(node);
  return candidates.find((path) => isLasting(path) && isSameFile(path, node)) ?? node;
}

/** The links that version managers keep near their releases, which need not be on the PATH. */
function listManagerLinks(node: string): string[] {
  const release = findReleaseFolder(node);
  if (!release) return [];
  const releases = dirname(release);
  const inside = node.slice(release.length);
  const major = RELEASE.exec(node)?.[1] ?? "";
  return [
    // Scoop and mise
    ...["current", major, "lts", "latest"].map((alias) => join(releases, alias, inside)),
    // Homebrew, for a formula that it does not link into `bin`
    join(releases, "../../opt", basename(releases), inside),
    // nvm
    join(releases, "../../current", inside),
    // fnm
    join(releases, "../aliases/default", inside.replace(/^[\\/]installation/, "")),
  ];
}
