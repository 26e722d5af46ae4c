import type { Environment } from "../../platform/environment.js";
import type { Plan } from "../../platform/file-changes.js";
import type { Journal } from "./journal.js";
import type { Launcher } from "./launcher.js";

export type Setup = {
  readonly environment: Environment;
  readonly launcher: Launcher;
  readonly plan: Plan;
  readonly journal: Journal;
  readonly undo: boolean;
  /** Hooks, the status line, the MCP server and the skill. */
  readonly live: boolean;
  readonly ceilingMs: number | undefined;
};
