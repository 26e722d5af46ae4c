/** Keeps a mistyped `--out` or `--file` from destroying history or settings. */

import { existsSync, type Stats, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { Failure } from "../platform/errors.js";
import { findFiles, fingerprintFile } from "../platform/files/find-files.js";
import { identifyFile, resolveRealPath } from "../platform/files/identity.js";
import { isSqliteFile } from "../platform/sqlite.js";
import { SOURCES } from "../sources/index.js";
import { anonymisePath, listAnonymousFiles, listFiles } from "../store/archive/files.js";
import { storePath } from "../store/open.js";
import { configPath } from "./config/file.js";
import type { Host } from "./host.js";
import { withStore } from "./store.js";

/** The names of nem's own files and folders in the data folder. */
const OWN_FILE = /^(?:nem\.db|config\.json$|setup\.json$|changes-\d+\.json$|etas$|spool$)/;

/**
 * Refuses an output file that would replace a database, nem's or an agent's settings, a transcript, or anything else
 * that was imported. Files are compared by identity and not by name, so a link does not get round the check.
 */
export async function refuseToOverwriteHistory(host: Host, path: string): Promise<void> {
  const [inDataFolder = ""] = relative(resolveRealPath(host.dataFolder), resolveRealPath(path)).split(sep);
  const target = statIfReachable(path);
  if (OWN_FILE.test(inDataFolder) || (target?.isFile() && (await holdsHistory(host, path, target))))
    throw new Failure(`${path} holds your history or your settings, and will not be overwritten. Choose another name.`);
}

async function holdsHistory(host: Host, path: string, target: Stats): Promise<boolean> {
  const identity = identifyFile(path);
  const isTarget = (other: string): boolean => identifyFile(other) === identity;
  const store = storePath(host.dataFolder);
  const setups = await Promise.all(SOURCES.flatMap(({ setup }) => setup?.() ?? []));
  if (isSqliteFile(path) || setups.some((agent) => agent.default.files(host).some(isTarget))) return true;
  // An agent's transcript is safe before it is first imported, too.
  const transcripts = findFiles(SOURCES.flatMap(({ places }) => places(host))).files.keys();
  if ([`${store}-wal`, configPath(host.dataFolder), ...transcripts].some(isTarget)) return true;
  if (!existsSync(store)) return false;
  return withStore(host, async ({ db }) => {
    // The store knows the files of forgotten and excluded chats only by a hash of the path, and by their fingerprint.
    const names = [path, resolveRealPath(path)].map(anonymisePath);
    const fingerprint = fingerprintFile(path, target);
    const isAnonymous = (await listAnonymousFiles(db)).some(
      (file) => names.includes(file.path) || `${file.stamp} `.startsWith(`${fingerprint} `),
    );
    return isAnonymous || (await listFiles(db)).some((file) => file.source !== null && isTarget(file.path));
  });
}

function statIfReachable(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    // A path that cannot be reached holds no history, and the write itself will report why it failed.
    return undefined;
  }
}
