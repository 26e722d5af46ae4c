import { existsSync } from "node:fs";
import type { Environment } from "../platform/environment.js";
import type { Plan } from "../platform/file-changes.js";
import { planClaude } from "../sources/claude-code/setup.js";
import { claudeHome } from "../sources/claude-code/transcript.js";
import { planCodex } from "../sources/codex/setup.js";
import { codexHome } from "../sources/codex/transcript.js";
import type { Journal } from "../sources/setup/journal.js";
import type { Launcher } from "../sources/setup/launcher.js";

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

/** Adds to the plan what each agent on this machine needs, and returns their names. */
export function planSetup(setup: Setup): ("Claude Code" | "Codex")[] {
  const hasClaude = existsSync(claudeHome(setup.environment)) || setup.ceilingMs !== undefined;
  const hasCodex = existsSync(codexHome(setup.environment)) && setup.live;
  if (hasClaude) planClaude(setup);
  if (hasCodex) planCodex(setup);
  return [...(hasClaude ? (["Claude Code"] as const) : []), ...(hasCodex ? (["Codex"] as const) : [])];
}
