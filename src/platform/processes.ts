import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "./errors.js";

/** Whether a process is known to have ended. On Linux, `startTicks` tells it from a later one with the same id. */
export function isProcessGone(pid: number, startTicks: string | undefined): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
  const { state, startTicks: actual } = statOf(pid);
  return state === "Z" || (/^\d+$/.test(startTicks ?? "") && actual !== undefined && actual !== startTicks);
}

/** Empty where there is no /proc. */
export function statOf(pid: number): { readonly state?: string; readonly startTicks?: string } {
  // The program's name, in brackets, may hold spaces.
  const fields = textAt(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, "")
    .split(" ");
  return { state: fields[0], startTicks: fields[19] };
}

/** The environment that a process was started with. Only Linux tells. */
export function variablesOf(pid: number): Record<string, string> {
  return Object.fromEntries(
    textAt(`/proc/${pid}/environ`)
      .split("\0")
      .map((entry) => entry.split(/=(.*)/s)),
  );
}

/** The same wherever a process id means the same process. */
export function machineName(): string {
  return `${machineId() || hostname()} ${pidNamespace()}`;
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
