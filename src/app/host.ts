import type { OnProgress } from "../core/batches.js";
import type { Environment } from "../platform/environment.js";

/** All that a use case knows of the process that it runs in. Nothing below `ui/` looks for itself. */
export type Host = Environment & {
  readonly cwd: string;
  readonly dataFolder: string;
  /** The folder of the built program. */
  readonly programUrl: URL;
  now(): number;
  /** Tells of a problem that stops nothing. */
  warn(problem: string): void;
  readonly onProgress?: OnProgress | undefined;
};
