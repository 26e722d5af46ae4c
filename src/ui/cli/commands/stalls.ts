import type { Argv } from "yargs";
import { stalls } from "../../../app/stalls.js";
import { renderStalls } from "../../render/stalls.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, LIST_OPTIONS, limitOf, TARGET } from "../options.js";
import { present, viewOf, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "stalls [target]",
    "Unattended runs that died quietly",
    (command) =>
      command
        .positional("target", TARGET)
        .options({ check: { type: "boolean", describe: "Exit 1 if there is a stall" } })
        .options({ ...LIST_OPTIONS, ...HISTORY_OPTIONS })
        .example("nem stalls --since 1d", "Did last night's loop die?")
        .example('nem stalls . --since "$started" --check || break', "Stop a loop after a dead run"),
    (args) =>
      withScope(context, args, async (scope) => {
        const view = viewOf(context, scope, limitOf(args, 10));
        const report = await stalls(scope);
        if (args.check && report.stalls.length > 0) process.exitCode = 1;
        await present(context, args, scope, report, () => scope.history.chats.length > 0 && renderStalls(report, view));
      }),
  );
}
