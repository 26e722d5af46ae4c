import { readdirSync, readFileSync, readlinkSync, statfsSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { getErrorCode } from "../errors.js";

/** Whether a process is known to have ended. On Linux, `startTicks` tells it from a later one with the same id. */
export function isProcessGone(pid: number, startTicks: string | undefined): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) === "ESRCH";
  }
  const { state, startTicks: actual } = readProcessStat(pid);
  return state === "Z" || (/^\d+$/.test(startTicks ?? "") && actual !== undefined && actual !== startTicks);
}

/** Empty where there is no /proc. */
export function readProcessStat(pid: number): {
  readonly state?: string;
  readonly parent?: string;
  readonly startTicks?: string;
} {
  // The program's name, in brackets, may hold spaces.
  const fields = textAt(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, "")
    .split(" ");
  return { state: fields[0], parent: fields[1], startTicks: fields[19] };
}

const SHELL = /^-?(?:.*\/)?(?:ba|da|a|z|k|c|tc|fi)?sh$/;

/** A hook's command line may run in a shell inside a shell. */
const MOST_SHELLS = 3;

/** The process that started this one, past any shells between them. Only Linux tells. */
export function findCaller(): { readonly pid: number; readonly words: readonly string[] } | undefined {
  let pid = process.ppid;
  for (let shells = 0; shells <= MOST_SHELLS && pid > 0; shells++) {
    const words = readCommand(pid);
    if (!SHELL.test(words[0] ?? "")) return { pid, words };
    pid = Number(readProcessStat(pid).parent);
  }
  return undefined;
}

/** A process's command line, word by word. Only Linux tells. */
export function readCommand(pid: number): string[] {
  return textAt(`/proc/${pid}/cmdline`).split("\0").filter(Boolean);
}

/** The processes whose program has such a name. It reads a file for every process. Only Linux tells. */
export function findProcessesNamed(pattern: RegExp): number[] {
  return listIds("/proc").filter((pid) => pattern.test(textAt(`/proc/${pid}/comm`)));
}

/** Each thread of a process has children of its own. Only Linux tells. */
export function listChildren(pid: number): number[] {
  return listIds(`/proc/${pid}/task`).flatMap((thread) =>
    textAt(`/proc/${pid}/task/${thread}/children`).split(" ").filter(Boolean).map(Number),
  );
}

/** The paths of the files that a process has open. Only Linux tells, and only of the user's own processes. */
export function listOpenFiles(pid: number): string[] {
  return listIds(`/proc/${pid}/fd`).map((descriptor) => linkAt(`/proc/${pid}/fd/${descriptor}`));
}

/** The kernel gives a process's start in these, on every architecture that Node supports. */
const TICK_MS = 10;

/** How long ago a process started. NaN if that is not known. */
export function measureAgeMs(pid: number): number {
  return Number.parseFloat(textAt("/proc/uptime")) * 1000 - Number(readProcessStat(pid).startTicks) * TICK_MS;
}

/** The kernel moves a terminal's time of last input only in steps of 8 seconds. */
const INPUT_STEP_MS = 8000;

/** False only if a process is known to have read nothing from its terminal since then. */
export function mayHaveHadInput(pid: number, sinceMs: number): boolean {
  try {
    return statSync(`/proc/${pid}/fd/0`).atimeMs + INPUT_STEP_MS >= sinceMs;
  } catch {
    return true;
  }
}

/** The environment that a process was started with. Only Linux tells. */
export function readProcessVariables(pid: number): Record<string, string> {
  return Object.fromEntries(
    textAt(`/proc/${pid}/environ`)
      .split("\0")
      .map((entry) => entry.split(/=(.*)/s)),
  );
}

/** The same wherever a process id means the same process. */
export function readMachineName(): string {
  return `${readMachineId() || hostname()} ${readPidNamespace()}`;
}

/** Which processes this one can see, as Linux names it: `pid:[4026531836]`. Empty elsewhere. */
export function readPidNamespace(): string {
  return linkAt("/proc/self/ns/pid");
}

/** The namespace of the machine itself, from which the processes of every container are seen too. */
const OUTERMOST_NAMESPACE = "pid:[4026531836]";

/** File systems that no other machine can lock, and whose inodes /proc/locks names: ext4, XFS, Btrfs, tmpfs, ZFS, F2FS. */
const LOCAL_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x2fc12fc1, 0xf2f52010]);

/**
 * Those of these files on which no process anywhere holds a lock. Empty where a holder could be out of sight. The
 * kernel takes some 10 ms to list its locks.
 */
export function findUnlockedFiles(paths: readonly string[]): string[] {
  if (paths.length === 0 || readPidNamespace() !== OUTERMOST_NAMESPACE) return [];
  try {
    const locks = readFileSync("/proc/locks", "latin1");
    return paths.filter(
      (path) =>
        LOCAL_FILE_SYSTEMS.has(statfsSync(path).type) && !locks.includes(`:${statSync(path, { bigint: true }).ino} `),
    );
  } catch {
    // A file has just been removed, or the kernel does not tell. Neither proves anything.
    return [];
  }
}

export function readMachineId(): string {
  return textAt("/etc/machine-id").trim();
}

function listIds(folder: string): number[] {
  try {
    return readdirSync(folder).map(Number).filter(Number.isInteger);
  } catch {
    return [];
  }
}

function linkAt(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return "";
  }
}

function textAt(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
