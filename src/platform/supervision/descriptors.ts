/** The file descriptors that this process was started with. */

import { closeSync, fstatSync, readdirSync, readlinkSync, writeSync } from "node:fs";
import { isatty } from "node:tty";

/**
 * Those above 2. Node marks them all close-on-exec, and opens some of its own before any script runs, so they are told
 * apart by what they are. Call it before the standard streams are first used, which opens more.
 */
export function listInheritedDescriptors(): number[] {
  if (process.platform === "win32") return [];
  const open = listDescriptors(process.platform === "linux" ? "/proc/self/fd" : "/dev/fd").filter(isFileOrStream);
  const targets = new Map(open.map((fd) => [fd, readTarget("self", fd)]));
  const parents = new Set(listDescriptors(`/proc/${process.ppid}/fd`).map((fd) => readTarget(process.ppid, fd)));
  // Node holds both ends of its own pipes. So does a child of `make`, but then `make` has them too.
  const isOwnPipe = (fd: number): boolean => {
    const target = targets.get(fd);
    if (!target?.startsWith("pipe:") || parents.has(target)) return false;
    return open.some((other) => targets.get(other) === target && isWritable(other) !== isWritable(fd));
  };
  return open.filter((fd) => fd > 2 && !isOwnPipe(fd));
}

/** Lets this process outlive its terminal. At exit Node restores the terminal's settings, and aborts if it has hung up. */
export function closeLostTerminalAtExit(): void {
  const terminals = [0, 1, 2].filter((fd) => isatty(fd));
  process.once("exit", () => {
    for (const fd of terminals) if (!isatty(fd)) closeSync(fd);
  });
}

/** As after `2>&1`. Ids are compared as 64-bit numbers, since neighbours on NTFS round to the same double. */
export function areOpenOnSameFile(a: number, b: number): boolean {
  const one = fstatSync(a, { bigint: true });
  const other = fstatSync(b, { bigint: true });
  return one.ino !== 0n && one.ino === other.ino && one.dev === other.dev;
}

export function isWritable(fd: number): boolean {
  try {
    writeSync(fd, "");
    return true;
  } catch {
    // A write of nothing fails only where no write could work.
    return false;
  }
}

function listDescriptors(folder: string): number[] {
  try {
    return readdirSync(folder).map(Number);
  } catch {
    // Not every system lists them, and another user's process is closed to this one.
    return [];
  }
}

/** An event queue of Node's has no file type on Linux, and no permissions on macOS. */
function isFileOrStream(fd: number): boolean {
  try {
    const stats = fstatSync(fd);
    if (stats.isFIFO()) return (stats.mode & 0o777) !== 0;
    const hasType = stats.isFile() || stats.isDirectory() || stats.isSocket() || stats.isCharacterDevice();
    return (hasType || stats.isBlockDevice()) && !readTarget("self", fd)?.startsWith("anon_inode:");
  } catch {
    // The descriptor with which the list was read is in it, and has been closed since.
    return false;
  }
}

/** What a descriptor is open on, such as `pipe:[123]`. */
function readTarget(pid: number | "self", fd: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/fd/${fd}`);
  } catch {
    // Only Linux tells.
    return undefined;
  }
}
