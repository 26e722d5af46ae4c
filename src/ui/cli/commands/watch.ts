import type { Argv } from "yargs";
import { board } from "../../../app/live/board.js";
import { clientStatuses } from "../../../sources/claude-code/processes.js";
import { renderBoard } from "../../render/board.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, LIST_OPTIONS, TARGET } from "../options.js";
import { present, viewOf, withScope } from "../scope.js";
import { watch } from "../watching.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "watch [target]",
    "A live board of which agent needs you next",
    (command) =>
      command
        .positional("target", TARGET)
        .options({
          once: { type: "boolean", describe: "Print the board and exit" },
          bell: { type: "boolean", describe: "Ring when a chat starts to need you" },
          notify: { type: "boolean", describe: "Send a desktop notification then" },
          all: LIST_OPTIONS.all,
          ...HISTORY_OPTIONS,
        })
        .example("nem watch --bell", "Keep it open in a corner")
        .example("nem watch --once", "One look"),
    (args) =>
      withScope(context, args, async (scope) => {
        if (!args.once && !args.demo && !args.all) return watch(context, scope, args);
        const report = await board(scope, clientStatuses(context));
        await present(context, args, scope, report, () => {
          const hasNothing = report.chats.length === 0 && scope.history.chats.length === 0;
          return !hasNothing && renderBoard(report, viewOf(context, scope));
        });
      }),
  );
}
