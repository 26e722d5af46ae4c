/** Reads the clock, the environment and the folders of this process, which the layers below are given as a `Host`. */

import { homedir } from "node:os";
import type { Host } from "../../app/host.js";
import { time } from "../../core/fields.js";
import { findDataFolder } from "../../platform/app-folders.js";
import type { Environment } from "../../platform/environment.js";
import { UsageError } from "../../platform/errors.js";

/**
 * How nem was started: the user's home folder and environment, the current folder, and the folder of nem's own code.
 */
export type Invocation = Environment & { readonly cwd: string; readonly programUrl: URL };

export function readInvocation(): Invocation {
  return { home: homedir(), variables: process.env, cwd: currentFolder(), programUrl: new URL(".", import.meta.url) };
}

/**
 * Returns the current folder, with a fallback if it no longer exists. `process.cwd()` throws then, which happens when
 * an agent deletes the worktree that its hook runs in.
 */
function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    return process.env.PWD ?? homedir();
  }
}

/** Creates a host whose `warn` does nothing. A caller that can show or log warnings overrides `warn`. */
export function createHost({ home, variables, cwd, programUrl }: Invocation): Host {
  return {
    home,
    variables,
    cwd,
    programUrl,
    dataFolder: findDataFolder({ home, variables }, process.platform),
    now() {
      if (!variables.NEM_NOW) return Date.now();
      const nowMs = time(variables.NEM_NOW);
      if (!nowMs) throw new UsageError(`NEM_NOW (${variables.NEM_NOW}) is not a time like 2026-03-09T14:00:00Z`);
      return nowMs;
    },
    systemNow: Date.now,
    monotonicNow: () => performance.now(),
    warn: () => undefined,
    loadWording: () => import("../shared/findings/wording.js"),
  };
}

/** When this process started, or the time that `NEM_NOW` fixes. */
export function processStartMs(host: Host): number {
  if (host.variables.NEM_NOW) return host.now();
  return host.now() - Math.round(process.uptime() * 1000);
}
