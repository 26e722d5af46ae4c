/**
 * Gives a folder of SQLite files on a network file system to one machine. The processes that use a database in WAL mode
 * share memory, so they must all be on one machine. A rollback journal would be no cure, since it relies on locks that
 * many network file systems get wrong (sqlite.org/wal.html, sqlite.org/useovernet.html).
 *
 * A claim never expires, because a machine that has been silent for long may only be asleep, with a database open.
 */

import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { STORE_FILE } from "./app-folders.js";
import { getErrorCode } from "./errors.js";
import { replaceFile } from "./files/atomic-file.js";
import { readTextOrEmpty } from "./files/optional-files.js";
import { isOnNetwork } from "./network-folders.js";
import { readCommandOutput } from "./processes/command-output.js";
import { readBootId, readMachineId } from "./processes/inspect.js";

type Machine = {
  /** Outlasts restarts and changes of name, but machines that were made from one image may share it. May be empty. */
  readonly id: string;
  /** Names the running kernel, and so is the same in a machine's containers. May be empty. */
  readonly boot: string;
  readonly name: string;
  readonly uptimeMs: number;
  /**
   * The system's time, never one that `NEM_NOW` fixes. A claim's time is compared with the moment at which the machine
   * started, which only the real clock and the uptime can give.
   */
  readonly nowMs: number;
};

type Claim = Pick<Machine, "id" | "boot" | "name"> & {
  readonly claimedAtMs: number;
  /** The folder's inode, which tells the folder that was claimed from a copy of it. */
  readonly folder: string;
};

/** How a folder looks from one machine. */
type View = { readonly isOnNetwork: (folder: string) => boolean; readonly identify: () => Machine };

const FROM_HERE: View = { isOnNetwork, identify: identifyMachine };

/** How to wait for the text of a claim that another process has only just created. */
const EMPTY_CLAIM_RETRY = { times: 20, eachMs: 50 };

export function claimPath(database: string): string {
  return join(dirname(database), "owner.json");
}

/**
 * Claims a database's folder for this machine, if it is on a network and has no owner yet. Returns the owner's name if
 * that is another machine, in which case the database must not be opened.
 */
export async function claimFolder(database: string, view: View = FROM_HERE): Promise<string | undefined> {
  if (!isShared(database, view)) return undefined;
  const machine = view.identify();
  const { id, boot, name } = machine;
  const own: Claim = { id, boot, name, claimedAtMs: machine.nowMs, folder: readFolderInode(database) };
  const path = claimPath(database);
  if (createExclusively(path, JSON.stringify(own))) return undefined;

  for (let tried = 0; tried < EMPTY_CLAIM_RETRY.times && readTextOrEmpty(path) === ""; tried++) {
    await sleep(EMPTY_CLAIM_RETRY.eachMs);
  }
  const claim = readClaim(database);
  if (!isOwnClaim(claim, machine, database)) return claim.name || "another machine";
  // A container has an id of its own, and leaves its host's claim as it is.
  if (claim.id === id && (claim.boot !== boot || claim.name !== name)) replaceFile(path, JSON.stringify(own));
  return undefined;
}

/**
 * Whether a file is a store that a machine other than this one may have open. Under another name, it is a copy. Nothing
 * is claimed.
 */
export function isStoreOfOtherMachine(path: string, view: View = FROM_HERE): boolean {
  return basename(path) === STORE_FILE && isShared(path, view) && !isOwnClaim(readClaim(path), view.identify(), path);
}

/** The file server sees the folder as local, and knows that it is shared only by a client's claim on it. */
function isShared(database: string, view: View): boolean {
  return view.isOnNetwork(dirname(database)) || readClaim(database).folder === readFolderInode(database);
}

function isOwnClaim(claim: Claim, { id, boot, name, uptimeMs, nowMs }: Machine, database: string): boolean {
  if (boot !== "" && claim.boot === boot) return true;
  if (claim.id !== id) return false;
  if (claim.name === name) return true;
  // This is the owner, restarted under a new name, or else its clone. Only a clone can have been running when the claim
  // was made. In case it is one all the same, the database must be closed, which is when SQLite removes the WAL.
  const hasRestartedSince = claim.claimedAtMs < nowMs - uptimeMs;
  return id !== "" && hasRestartedSince && !existsSync(`${database}-wal`);
}

/** A claim that is missing or damaged has empty fields, and is no machine's own. */
function readClaim(database: string): Claim {
  const fields = parseObject(readTextOrEmpty(claimPath(database)));
  const readText = (key: keyof Claim): string => String(fields.get(key) ?? "");
  return {
    id: readText("id"),
    boot: readText("boot"),
    name: readText("name"),
    claimedAtMs: Number(fields.get("claimedAtMs")),
    folder: readText("folder"),
  };
}

function parseObject(json: string): Map<string, unknown> {
  try {
    return new Map(Object.entries(JSON.parse(json)));
  } catch {
    // The callers treat a damaged claim as another machine's.
    return new Map();
  }
}

function readFolderInode(database: string): string {
  return String(statSync(dirname(database), { bigint: true }).ino);
}

/** Creates a file, and returns false if it exists. The server decides that, so it needs no lock and trusts no cache. */
function createExclusively(path: string, content: string): boolean {
  try {
    writeFileSync(path, content, { flag: "wx", mode: 0o600, flush: true });
    return true;
  } catch (error) {
    if (getErrorCode(error) === "EEXIST") return false;
    // An empty claim, as a full disk leaves, would shut every machine out.
    if (statSync(path, { throwIfNoEntry: false })?.size === 0) rmSync(path, { force: true });
    throw error;
  }
}

/** Kept for the life of the process, since macOS and Windows give them only through a program. */
let ownIds: Pick<Machine, "id" | "boot"> | undefined;

function identifyMachine(): Machine {
  ownIds ??= readOwnIds();
  return { ...ownIds, name: hostname(), uptimeMs: uptime() * 1000, nowMs: Date.now() };
}

function readOwnIds(): Pick<Machine, "id" | "boot"> {
  if (process.platform === "darwin") {
    const hardware = readCommandOutput("/usr/sbin/ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"]);
    return {
      id: conceal(/"IOPlatformUUID" = "(.+)"/.exec(hardware)?.[1]),
      boot: readCommandOutput("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"]),
    };
  }
  if (process.platform === "win32") {
    const key = readCommandOutput("reg.exe", ["query", "HKLM\\SOFTWARE\\Microsoft\\Cryptography", "/v", "MachineGuid"]);
    return { id: conceal(/REG_SZ\s+(\S+)/.exec(key)?.[1]), boot: "" };
  }
  return { id: conceal(readMachineId()), boot: readBootId() };
}

/** A machine's id is confidential, so only a hash of it goes on the network. */
function conceal(id: string | undefined): string {
  return id ? process.getBuiltinModule("node:crypto").hash("sha256", `nem ${id}`) : "";
}
