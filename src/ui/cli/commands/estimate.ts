import type { Argv } from "yargs";
import { estimate } from "../../../app/estimate/estimate.js";
import { projectAt } from "../../../app/scope/target.js";
import { PHASES } from "../../../core/phases.js";
import { renderEstimate } from "../../render/estimate.js";
import type { Context } from "../context.js";
import { durationOf, HISTORY_OPTIONS, TARGET, VALUE } from "../options.js";
import { present, viewOf, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "estimate [target]",
    "Forecast when you will be needed, with the evidence",
    (command) =>
      command
        .positional("target", TARGET)
        .options({
          prompt: { ...VALUE, describe: "What you are about to ask" },
          phase: { choices: PHASES, describe: "The phase that the turn is in" },
          elapsed: { ...VALUE, describe: "How long it has run (3m)" },
          unit: { choices: ["turn", "chat"] as const, describe: "One turn (the default), or a whole task" },
          ...HISTORY_OPTIONS,
        })
        .example('nem estimate --prompt "fix the failing test"', "Before you ask")
        .example("nem estimate 3f2a9c1e", "That chat's running turn")
        .example("nem estimate api --unit chat", "A whole task in that project"),
    (args) => {
      const question = {
        prompt: args.prompt,
        phase: args.phase,
        unit: args.unit,
        elapsedMs: durationOf("--elapsed", args.elapsed),
      };
      return withScope(context, args, async (scope) => {
        const report = await estimate(scope, question, projectAt(scope.history, context.cwd));
        await present(context, args, scope, report, () => renderEstimate(report, viewOf(context, scope)));
      });
    },
  );
}
