import type { OnProgress } from "../core/collections.js";
import type { Environment } from "../platform/environment.js";

/** All that a use case knows of the process that it runs in. Nothing below `ui/` looks for itself. */
export type Host = Environment & {
  readonly cwd: string;
  readonly dataFolder: string;
  /** The folder of the built program. */
  readonly programUrl: URL;
  /** The time that reports and statuses are made for, which `NEM_NOW` can fix. */
  now(): number;
  /** The system's time, for what really waits or ages. */
  systemNow(): number;
  /** Tells of a problem that stops nothing. */
  warn(problem: string): void;
  readonly onProgress?: OnProgress | undefined;
};
