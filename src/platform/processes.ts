import { readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "./errors.js";

/** Whether a process is known to have ended. On Linux, `startTicks` tells it from a later one with the same id. */
export function isProcessGone(pid: number, startTicks: string | undefined): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
  // The program's name, in brackets, may hold spaces.
  const [state, ...fields] = textAt(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, "")
    .split(" ");
  return state === "Z" || (/^\d+$/.test(startTicks ?? "") && fields[18] !== undefined && fields[18] !== startTicks);
}

/** Which processes this one can see, as Linux names it: `pid:[4026531836]`. Empty elsewhere. */
export function pidNamespace(): string {
  try {
    return readlinkSync("/proc/self/ns/pid");
  } catch {
    return "";
  }
}

export function machineId(): string {
  return textAt("/etc/machine-id").trim();
}

function textAt(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}
