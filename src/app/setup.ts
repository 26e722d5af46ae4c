import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { MINUTE_MS } from "../core/format.js";
import { Failure, UsageError } from "../platform/errors.js";
import { Plan } from "../platform/file-changes.js";
import { planClaude } from "../sources/claude-code/setup.js";
import { claudeHome } from "../sources/claude-code/transcript.js";
import { planCodex } from "../sources/codex/setup.js";
import { codexHome } from "../sources/codex/transcript.js";
import { Journal } from "../sources/setup/journal.js";
import type { Setup } from "../sources/setup/setup.js";
import { durationOf } from "./scope/options.js";
import { defineUseCase } from "./use-case.js";

export type SetupPlan = {
  readonly plan: Plan;
  /** What the user must still do. */
  readonly notes: readonly string[];
  /** To be called once the plan has been applied. */
  finish(): void;
};

export const planSetup = defineUseCase({
  name: "setup",
  summary: "Install the hooks, status line, MCP server and skill",
  options: {
    undo: { flag: true, describe: "Remove what setup added" },
    "wait-ceiling": { describe: "How long `claude -p` waits for background work; 0 is no limit" },
    live: { flag: true, describe: "With --no-live, only the ceiling is set" },
  },
  async run(host, { undo = false, live = true, "wait-ceiling": ceiling }): Promise<SetupPlan> {
    const ceilingMs = typedCeilingMs(ceiling);
    if (undo && (ceilingMs !== undefined || !live))
      throw new UsageError("--undo takes back everything, and takes no other choice");
    const program = fileURLToPath(new URL("nem.cjs", host.programUrl));
    const launcher = { node: process.execPath, program, nemHome: host.variables.NEM_HOME && host.dataFolder };
    const [plan, journal] = [new Plan(), new Journal(host.dataFolder)];
    const agents = planAgents({ environment: host, launcher, plan, journal, undo, live, ceilingMs });
    if (agents.length === 0 && !undo) {
      throw new Failure(
        `found no agent to set up: neither ${claudeHome(host)} nor ${codexHome(host)} exists. Start one once.`,
      );
    }
    return {
      plan,
      notes:
        !undo && agents.includes("Codex")
          ? [
              'Codex skips new hooks until you trust them: start `codex`, and at "Hooks need review" choose to trust them.',
            ]
          : [],
      finish() {
        if (!undo) journal.save();
        else if (plan.refusals.length === 0) journal.discard();
      },
    };
  },
});

/** A bare number is milliseconds, as in the variable itself. A small one was hardly meant so, and needs a unit. */
function typedCeilingMs(typed: string | undefined): number | undefined {
  const bareMs = /^\d{1,12}$/.test(typed ?? "") ? Number(typed) : 0;
  return bareMs >= MINUTE_MS ? bareMs : durationOf("--wait-ceiling", typed);
}

/** Adds to the plan what each agent on this machine needs, and returns their names. */
function planAgents(setup: Setup): ("Claude Code" | "Codex")[] {
  const hasClaude = existsSync(claudeHome(setup.environment)) || setup.ceilingMs !== undefined;
  const hasCodex = existsSync(codexHome(setup.environment)) && setup.live;
  if (hasClaude) planClaude(setup);
  if (hasCodex) planCodex(setup);
  return [...(hasClaude ? (["Claude Code"] as const) : []), ...(hasCodex ? (["Codex"] as const) : [])];
}
