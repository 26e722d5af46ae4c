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
/** How one agent is set up. */
export type AgentSetup = {
  /** Its folder, which exists once it has been started. */
  home(environment: Environment): string;
  /** The settings that setup changes. */
  files(environment: Environment): readonly string[];
  /** Adds its changes to the plan, and gives what the user must still do. Null if it has nothing to do on this machine. */
  plan(setup: Setup): readonly string[] | null;
  check(environment: Environment, haveHooksFired: boolean): SetupHealth;
};

export type SetupHealth = { readonly installed: boolean; readonly warnings: readonly string[] };
