import type { Argv } from "yargs";
import { GROUPINGS, stats } from "../../../app/stats/stats.js";
import { renderStats } from "../../render/stats.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, LIST_OPTIONS, limitOf, TARGET } from "../options.js";
import { present, viewOf, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "stats [target]",
    "How long the work took (the default)",
    (command) =>
      command
        .positional("target", TARGET)
        .options({ by: { choices: GROUPINGS, default: GROUPINGS[0], describe: "What each row is" } })
        .options({ ...LIST_OPTIONS, ...HISTORY_OPTIONS })
        .example("nem stats . --period last-week", "This project, last week")
        .example("nem stats --by day --since 14d", "Each of the last two weeks' days"),
    (args) => {
      const limit = limitOf(args, 12);
      return withScope(context, args, async (scope) => {
        const report = await stats(scope, args.by);
        const titleOf = (chat: string): string | null =>
          scope.history.chats.find(({ id }) => id === chat)?.title ?? null;
        const text = (): string | false =>
          report.total.chats > 0 && renderStats(report, viewOf(context, scope, limit), titleOf);
        await present(context, args, scope, report, text);
      });
    },
  );
}
