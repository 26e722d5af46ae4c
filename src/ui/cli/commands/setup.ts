import { fileURLToPath } from "node:url";
import type { Argv } from "yargs";
import { planSetup } from "../../../app/setup.js";
import { MINUTE_MS } from "../../../core/format.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import { Plan } from "../../../platform/file-changes.js";
import { claudeHome } from "../../../sources/claude-code/transcript.js";
import { codexHome } from "../../../sources/codex/transcript.js";
import { Journal } from "../../../sources/setup/journal.js";
import { wrap } from "../../render/text.js";
import { CONFIRM_OPTIONS, carryOut } from "../confirm.js";
import type { Context } from "../context.js";
import { durationOf, VALUE } from "../options.js";

const TRUST_NOTE =
  'Codex skips new hooks until you trust them: start `codex`, and at "Hooks need review" choose to trust them.';

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "setup",
    "Install the hooks, status line, MCP server and skill",
    (command) =>
      command
        .options({
          undo: { type: "boolean", describe: "Remove what setup added" },
          "wait-ceiling": { ...VALUE, describe: "How long `claude -p` waits for background work; 0 is no limit" },
          live: { type: "boolean", default: true, describe: "With --no-live, only the ceiling is set" },
          ...CONFIRM_OPTIONS,
        })
        .example("nem setup", "Show the changes, and ask")
        .example("nem setup --wait-ceiling 0 --no-live", "Only keep unattended runs from being cut off"),
    async (args) => {
      const undo = args.undo === true;
      const ceilingMs = ceilingOf(args.waitCeiling);
      if (undo && (ceilingMs !== undefined || !args.live))
        throw new UsageError("--undo takes back everything, and takes no other choice");
      const program = fileURLToPath(new URL("nem.cjs", context.programUrl));
      const launcher = { node: process.execPath, program, nemHome: context.variables.NEM_HOME && context.dataFolder };
      const [plan, journal] = [new Plan(), new Journal(context.dataFolder)];
      const agents = planSetup({ environment: context, launcher, plan, journal, undo, live: args.live, ceilingMs });
      if (agents.length === 0 && !undo) {
        throw new Failure(
          `found no agent to set up: neither ${claudeHome(context)} nor ${codexHome(context)} exists. Start one once.`,
        );
      }
      const isDone = await carryOut(context, args, plan);
      if (isDone && !undo) journal.save();
      if (isDone && undo && plan.refusals.length === 0) journal.discard();
      if (!undo && agents.includes("Codex")) context.print(wrap(TRUST_NOTE, context.terminal.width));
    },
  );
}

/** A bare number is milliseconds, as in the variable itself. A small one was hardly meant so, and needs a unit. */
function ceilingOf(typed: string | undefined): number | undefined {
  const bareMs = /^\d{1,12}$/.test(typed ?? "") ? Number(typed) : 0;
  return bareMs >= MINUTE_MS ? bareMs : durationOf("--wait-ceiling", typed);
}
