import type { Argv } from "yargs";
import { timeline } from "../../../app/timeline.js";
import { renderTimeline } from "../../render/timeline.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, LIST_OPTIONS, limitOf, TARGET } from "../options.js";
import { present, viewOf, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "timeline [target]",
    "Sessions through time, or one chat turn by turn",
    (command) =>
      command
        .positional("target", TARGET)
        .options({ ...LIST_OPTIONS, ...HISTORY_OPTIONS })
        .example("nem timeline api --since 7d", "A project's week, hour by hour")
        .example("nem timeline 3f2a9c1e", "One chat's turns"),
    (args) =>
      withScope(context, args, async (scope) => {
        const view = viewOf(context, scope, limitOf(args, scope.target.is === "chat" ? 30 : 12));
        const report = await timeline(scope);
        await present(
          context,
          args,
          scope,
          report,
          () => report.sessions.length + report.stalls.length > 0 && renderTimeline(report, view),
        );
      }),
  );
}
