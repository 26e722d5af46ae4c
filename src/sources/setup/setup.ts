/**
 * What each agent's `setup.ts` is given, and what it must provide. A set-up only plans changes: `nem setup` makes them.
 */

import { fields } from "../../core/fields.js";
import type { ChangePlan } from "../../platform/editing/change-plan.js";
import type { FileChange } from "../../platform/editing/file-transaction.js";
import { JsonFile, NO_SETTINGS } from "../../platform/editing/json-file.js";
import type { Environment } from "../../platform/environment.js";
import type { Journal, UndoableEdits } from "./journal.js";
import type { Launcher } from "./launcher.js";

/** One run of `nem setup`. */
export type Setup = {
  readonly environment: Environment;
  readonly launcher: Launcher;
  readonly plan: ChangePlan;
  readonly journal: Journal;
  readonly undo: boolean;
  /** Whether to install the hooks, the status line, the MCP server and the skill. */
  readonly live: boolean;
  /** The value of `--wait-ceiling`. */
  readonly ceilingMs: number | undefined;
};

/** How one agent is set up. */
export type AgentSetup = {
  /** The agent's folder, which exists once the agent has been started. */
  home(environment: Environment): string;
  /** The settings files that setup changes. */
  files(environment: Environment): readonly string[];
  /**
   * Adds the agent's changes to the plan, and returns what to tell the user. Null if there is nothing to set up here.
   */
  plan(setup: Setup): readonly string[] | null;
  /** Tells `nem doctor` whether the hooks are installed, and what would keep them from working. */
  check(environment: Environment, haveHooksFired: boolean): SetupHealth;
};

export type SetupHealth = { readonly installed: boolean; readonly warnings: readonly string[] };

/** One of the things that setup installs. */
export type SetupPart = "hooks" | "status-line" | "permissions" | "wait-ceiling" | "mcp-server" | "skill";

/** The keys that setup changes in an agent's JSON settings. */
const PARTS_BY_KEY: Readonly<Record<string, SetupPart>> = {
  hooks: "hooks",
  statusLine: "status-line",
  permissions: "permissions",
  env: "wait-ceiling",
  mcpServers: "mcp-server",
};

/** Plans an edit of an agent's JSON settings. */
export function editJsonSettings(
  { plan, journal, undo }: Setup,
  path: string,
  edit: (file: JsonFile, edits: UndoableEdits) => void,
  { isPrivate }: { readonly isPrivate?: true } = {},
): void {
  const editText = (before: string | null): string | null => {
    // Undo does not parse a file that setup has never touched, so a syntax error in that file cannot block the undo of
    // the other files.
    const isUntouched = !journal.knows(path) && !before?.includes("nem.cjs");
    if (undo && (before === null || isUntouched)) return before;
    return journal.editJson(path, before, edit);
  };
  plan.edit(path, editText, { isPrivate, emptyText: NO_SETTINGS });
}

/** The parts that a planned change of an agent's file installs or removes. */
export function listChangedParts({ path, before, after }: FileChange): SetupPart[] {
  if (path.endsWith("SKILL.md")) return ["skill"];
  if (path.endsWith(".toml")) return ["mcp-server"];
  // Any other file that is not JSON is a plugin, which does the job of hooks.
  if (!path.endsWith(".json")) return ["hooks"];
  const earlier = fields(JsonFile.openOrBegin(before).get([]));
  const later = fields(JsonFile.openOrBegin(after).get([]));
  return Object.entries(PARTS_BY_KEY)
    .filter(([key]) => JSON.stringify(earlier[key]) !== JSON.stringify(later[key]))
    .map(([, part]) => part);
}
