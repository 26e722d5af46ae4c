import type { Argv } from "yargs";
import { doomedIn, forget } from "../../../app/forget.js";
import { labelOf } from "../../../app/scope/scope.js";
import { count } from "../../../core/format.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import { printable } from "../../render/text.js";
import { CONFIRM_OPTIONS, confirm } from "../confirm.js";
import type { Context } from "../context.js";
import { SYNC_OPTION, TARGET } from "../options.js";
import { withScope } from "../scope.js";
import { allPlaces, sync, withStore } from "../sync.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "forget <target>",
    "Remove a project or a chat for good",
    (command) =>
      command
        .positional("target", TARGET)
        .options({ ...CONFIRM_OPTIONS, ...SYNC_OPTION })
        .example("nem forget client-x", "Say what would go, and ask"),
    async (args) => {
      if (!args.target) throw new UsageError("name the project or the chat to forget");
      // What the config hides from reports is still in the store, and can be forgotten.
      const unfiltered = { ...context, config: () => ({ ...context.config(), exclude: [] }) };
      if (args.sync) await withStore(context, async (db) => sync(db, context, await allPlaces(db, context)));
      await withScope(unfiltered, { target: args.target, sync: false }, async (scope) => {
        const doomed = doomedIn(scope);
        context.print(`${printable(labelOf(scope))}: ${count(doomed.chats.length, "chat")}`);
        for (const project of doomed.projects) context.print(`  ${printable(project)}, and any later chat there`);
        context.print("No import or merge will bring this back. The agents' own transcripts are not touched.");
        if (!(await confirm(context, args, "Forget it?"))) return;
        const unclean = await forget(scope, doomed, context.dataFolder);
        if (unclean.length === 0) return context.print("Forgotten.");
        throw new Failure(
          `it is forgotten, but ${unclean.join(" and ")} could not be cleaned. ` +
            "Delete such a backup; a -wal file goes by itself once every nem has exited.",
        );
      });
    },
  );
}
