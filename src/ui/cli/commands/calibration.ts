import type { Argv } from "yargs";
import { calibration, FORECAST_COLUMNS } from "../../../app/calibration.js";
import type { Row } from "../../../app/export.js";
import { renderCalibration } from "../../render/calibration.js";
import { csvChunks } from "../../render/csv.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, LIST_OPTIONS, limitOf, TARGET, VALUE } from "../options.js";
import { writeOut } from "../output.js";
import { present, viewOf, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "calibration [target]",
    "Replay your history, and score the forecasts",
    (command) =>
      command
        .positional("target", TARGET)
        .options({ rows: { ...VALUE, describe: "Write every forecast to this CSV file" } })
        .options({ ...LIST_OPTIONS, ...HISTORY_OPTIONS })
        .example("nem calibration", "Do the 80% windows hold for you?")
        .example("nem calibration --rows forecasts.csv", "Check them yourself"),
    (args) =>
      withScope(context, args, async (scope) => {
        const view = viewOf(context, scope, limitOf(args, 5));
        const rows: Row[] = [];
        const report = await calibration(scope, args.rows === undefined ? undefined : (row) => rows.push(row));
        if (args.rows !== undefined)
          await writeOut(context, scope.history.db, args.rows, csvChunks(FORECAST_COLUMNS, rows));
        if (args.rows !== "-") await present(context, args, scope, report, () => renderCalibration(report, view));
      }),
  );
}
