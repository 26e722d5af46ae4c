import type { Argv } from "yargs";
import { doctor } from "../../../app/doctor.js";
import { importPlaces } from "../../../app/ingest/import-files.js";
import { renderDoctor } from "../../render/doctor.js";
import { toJson } from "../../render/text.js";
import type { Context } from "../context.js";
import { JSON_OPTION, LIST_OPTIONS, limitOf, SYNC_OPTION } from "../options.js";
import { viewOf, withScope } from "../scope.js";
import { allPlaces, importOptions, withStore } from "../sync.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "doctor",
    "What was found where, and what is wrong",
    (command) =>
      command
        .options({ ...JSON_OPTION, ...LIST_OPTIONS, ...SYNC_OPTION })
        .example("nem doctor", "Sources, store, hooks and files with problems"),
    async (args) => {
      const imported = args.sync
        ? await withStore(context, async (db) => importPlaces(db, await allPlaces(db, context), importOptions(context)))
        : undefined;
      await withScope(context, { sync: false }, async (scope) => {
        const report = await doctor(scope.history, context, context.dataFolder, imported?.problems ?? []);
        context.print(
          args.json ? toJson(report) : renderDoctor(report, viewOf(context, scope, limitOf(args, 50)), context.home),
        );
      });
    },
  );
}
