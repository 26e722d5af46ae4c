/** Paths and addresses as text, from any operating system. Nothing here looks at a disk. */

import { hashKey } from "./hash.js";

/** A drive letter, or a network share. */
const WINDOWS_ROOT = /^(?:[a-z]:[\\/]|\\\\)/i;
const WINDOWS_LONG_PATH_PREFIX = /^\\\\\?\\(?=[a-z]:)/i;

/** The path with forward slashes, a capital drive letter and no slash at the end. */
export function normalisePath(path: string): string {
  if (!WINDOWS_ROOT.test(path)) return path.replace(/(?<=.)\/+$/, "");
  return path
    .replace(WINDOWS_LONG_PATH_PREFIX, "")
    .replaceAll("\\", "/")
    .replace(/\/+$/, "")
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

const WSL_SHARE = /^\/\/wsl(?:\$|\.localhost)\/[^/]+(?=\/)/i;
const MOUNTED_DRIVE = /^\/(?:mnt|cygdrive)\/([a-z])(?=\/|$)/;
/** On macOS, `/tmp` and `/var` are links into `/private`. */
const MACOS_PRIVATE = /^\/private(?=\/(?:tmp|var)\/)/;
/** Windows and macOS ignore letter case in paths. */
const CASELESS_ROOT = /^(?:[a-z]:|\/\/|\/Users\/)/i;

/** One spelling for a folder, whether it was seen from Windows or WSL, and in any letter case that its disk allows. */
export function comparablePath(path: string): string {
  const plain = normalisePath(path).replace(WSL_SHARE, "").replace(MOUNTED_DRIVE, "$1:").replace(MACOS_PRIVATE, "");
  return CASELESS_ROOT.test(plain) ? plain.toLowerCase() : plain;
}

export function lastPathParts(path: string, amount = 1): string {
  return path.split("/").filter(Boolean).slice(-amount).join("/") || path;
}

/** Whether `path` is `folder`, or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** Whether a normalised path is a user's home, a folder at the top such as `/tmp`, or a root. */
export function isHomeOrAbove(path: string): boolean {
  return /^(?:[A-Z]:)?(?:\/mnt\/[a-z])?(?:\/(?:home|Users)\/[^/]+|\/[^/]*)?$/.test(path);
}

/** A key for a git remote that is the same by any protocol. It is a hash, since a URL may hold a token. */
export function remoteKey(url: string): number {
  const withoutProtocol = url
    .trim()
    .toLowerCase()
    .replace(/^\w[\w+]*:\/\//, "");
  const withoutUser = withoutProtocol.replace(/^[^/]*@/, "");
  // `host:22/owner` and `host:owner` both become `host/owner`.
  const hostAndPath = withoutUser.replace(/:(?:\d+\/|\/)?/, "/");
  return hashKey(hostAndPath.replace(/(?:\.git)?\/*$/, ""));
}

/** The path that an editor's URI names, on this machine or a remote one. */
export function uriToPath(uri: string): string | undefined {
  const encoded = /^[\w+.-]+:\/\/[^/]*(\/.*)$/.exec(uri)?.[1];
  if (encoded === undefined) return undefined;
  try {
    return decodeURIComponent(encoded).replace(/^\/(?=[a-z]:)/i, "");
  } catch {
    // Only a malformed percent escape throws, and a URI with one names no path.
    return undefined;
  }
}
