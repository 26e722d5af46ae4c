/** Reads the clock, the environment and the folders of this process, which the layers below are given as a `Host`. */

import { homedir } from "node:os";
import type { Host } from "../../app/host.js";
import { time } from "../../core/fields.js";
import { findDataFolder } from "../../platform/app-folders.js";
import type { Environment } from "../../platform/environment.js";
import { UsageError } from "../../platform/errors.js";

/** Who runs nem, and where. */
export type Invocation = Environment & { readonly cwd: string; readonly programUrl: URL };

export function readInvocation(): Invocation {
  return { home: homedir(), variables: process.env, cwd: currentFolder(), programUrl: new URL(".", import.meta.url) };
}

/** `process.cwd()` throws once the folder is gone, and an agent may have deleted the worktree that its hook runs in. */
function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    return process.env.PWD ?? homedir();
  }
}

/** The host drops warnings. A caller that has somewhere to put them replaces `warn`. */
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
