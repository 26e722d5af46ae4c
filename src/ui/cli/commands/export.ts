import type { Argv } from "yargs";
import { EXPORT_KINDS, EXPORTS } from "../../../app/export.js";
import { csvChunks, jsonChunks } from "../../render/csv.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, TARGET, VALUE } from "../options.js";
import { writeOut } from "../output.js";
import { DEMO_LABEL, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "export [target]",
    "Write turns, phases, chats, events or ETAs as CSV",
    (command) =>
      command
        .positional("target", TARGET)
        .options({
          kind: { choices: EXPORT_KINDS, default: EXPORT_KINDS[0], describe: "What each row is" },
          out: { ...VALUE, describe: "A file, in place of standard output" },
          ...HISTORY_OPTIONS,
        })
        .example("nem export --kind turns --out turns.csv", "Every turn, for a spreadsheet"),
    (args) =>
      withScope(context, args, async (scope) => {
        const { columns, rows } = EXPORTS[args.kind];
        if (args.demo) context.warn(DEMO_LABEL);
        await writeOut(context, scope.history.db, args.out, (args.json ? jsonChunks : csvChunks)(columns, rows(scope)));
      }),
  );
}
