import { hashKey } from "./hash.js";

/** With forward slashes, a capital drive letter and no slash at the end. */
export function normalisePath(path: string): string {
  if (!/^(?:[a-z]:[\\/]|\\\\)/i.test(path)) return path.replace(/(?<=.)\/+$/, "");
  return normalisePath(`/${path.replace(/^\\\\\?\\(?=[a-z]:)/i, "").replaceAll("\\", "/")}`)
    .slice(1)
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

/** The same for every spelling of one folder: from Windows or from WSL, and in any case where the disk ignores it. */
export function comparablePath(path: string): string {
  const plain = normalisePath(path)
    .replace(/^\/\/wsl(?:\$|\.localhost)\/[^/]+(?=\/)/i, "")
    .replace(/^\/(?:mnt|cygdrive)\/([a-z])(?=\/|$)/, "$1:")
    .replace(/^\/private(?=\/(?:tmp|var)\/)/, "");
  return /^(?:[a-z]:|\/\/|\/Users\/)/i.test(plain) ? plain.toLowerCase() : plain;
}

export function lastPathParts(path: string, amount = 1): string {
  return path.split("/").filter(Boolean).slice(-amount).join("/") || path;
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** The same for a repository's remote by any protocol. It is a hash, since a URL may hold a token. */
export function remoteKey(url: string): number {
  const address = url
    .trim()
    .toLowerCase()
    .replace(/^\w[\w+]*:\/\//, "")
    .replace(/^[^/]*@/, "");
  return hashKey(address.replace(/:(?:\d+\/|\/)?/, "/").replace(/(?:\.git)?\/*$/, ""));
}

/** The path that an editor's URI names, on this machine or a remote one. */
export function uriToPath(uri: string): string | undefined {
  const [, path] = /^[\w+.-]+:\/\/[^/]*(\/.*)$/.exec(uri) ?? [];
  try {
    return path && decodeURIComponent(path).replace(/^\/(?=[a-z]:)/i, "");
  } catch {
    return undefined;
  }
}

/** Whether a normalised path is a user's home, a folder at the top such as `/tmp`, or a root. */
export function isHomeOrAbove(path: string): boolean {
  return /^(?:[A-Z]:)?(?:\/mnt\/[a-z])?(?:\/(?:home|Users)\/[^/]+|\/[^/]*)?$/.test(path);
}
