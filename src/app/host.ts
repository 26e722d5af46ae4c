/** What `ui/` tells the lower layers about the process that nem runs in, and which variables a follower inherits. */

import type { OnProgress } from "../core/collections.js";
import type { Environment } from "../platform/environment.js";
import { PLACE_VARIABLES } from "../sources/hooks.js";
import type { Wording } from "./wording.js";

/** The process that a use case runs in. Nothing below `ui/` reads the clock or the environment for itself. */
export type Host = Environment & {
  readonly cwd: string;
  readonly dataFolder: string;
  /** The folder of the built program. */
  readonly programUrl: URL;
  /** The time that reports and statuses are made for, which `NEM_NOW` can fix. */
  now(): number;
  /** The system's time, which `NEM_NOW` does not fix. It is for real waits, and for the age of files. */
  systemNow(): number;
  /**
   * Milliseconds from an arbitrary start, on a clock that is never set back. It is for measuring how long something
   * took.
   */
  monotonicNow(): number;
  /** Tells the user of a problem that does not stop the command. */
  warn(problem: string): void;
  /**
   * The sentences for findings. They are loaded on demand, because most hooks need none and every hook must start fast.
   */
  loadWording(): Promise<Wording>;
  readonly onProgress?: OnProgress | undefined;
};

/** The variables that a process needs to find its user's files, desktop and certificates, on any system. */
const SYSTEM_VARIABLES =
  /^(?:PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|NODE_OPTIONS|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|LD_LIBRARY_PATH|WSL_\w+|USERPROFILE|USERNAME|(?:LOCAL)?APPDATA|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|TEMP|TMP)$/i;

/**
 * The variables for the follower. It outlives the agent that started it, so it gets none of the agent's API keys or
 * chat variables.
 */
export function selectFollowerVariables({ variables }: Environment): Environment["variables"] {
  return Object.fromEntries(
    Object.entries(variables).filter(([key]) => SYSTEM_VARIABLES.test(key) || PLACE_VARIABLES.includes(key)),
  );
}
