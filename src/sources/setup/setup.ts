import { fields } from "../../core/fields.js";
import type { ChangePlan } from "../../platform/editing/change-plan.js";
import type { FileChange } from "../../platform/editing/file-transaction.js";
import { JsonFile, NO_SETTINGS } from "../../platform/editing/json-file.js";
import type { Environment } from "../../platform/environment.js";
import type { Journal, UndoableEdits } from "./journal.js";
import type { Launcher } from "./launcher.js";

export type Setup = {
  readonly environment: Environment;
  readonly launcher: Launcher;
  readonly plan: ChangePlan;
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

/** What a planned change of an agent's file is about. */
export function listChangedParts({ path, before, after }: FileChange): SetupPart[] {
  if (path.endsWith("SKILL.md")) return ["skill"];
  if (path.endsWith(".toml")) return ["mcp-server"];
  // Any other file that is no JSON is a plugin, which stands in for hooks.
  if (!path.endsWith(".json")) return ["hooks"];
  const earlier = fields(JsonFile.openOrBegin(before).get([]));
  const later = fields(JsonFile.openOrBegin(after).get([]));
  return Object.entries(PARTS_BY_KEY).flatMap(([key, part]) =>
    JSON.stringify(earlier[key]) === JSON.stringify(later[key]) ? [] : part,
  );
}

/** Plans an edit of an agent's JSON settings. */
export function editJsonSettings(
  { plan, journal, undo }: Setup,
  path: string,
  edit: (file: JsonFile, places: UndoableEdits) => void,
  { isPrivate }: { readonly isPrivate?: true } = {},
): void {
  const editText = (before: string | null): string | null => {
    // A file that setup has never touched need not be valid, and so cannot hold up the undo of the others.
    const isUntouched = !journal.knows(path) && !before?.includes("nem.cjs");
    return undo && (before === null || isUntouched) ? before : journal.editJson(path, before, edit);
  };
  plan.edit(path, editText, { isPrivate, emptyText: NO_SETTINGS });
}
