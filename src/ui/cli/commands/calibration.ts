import { calibrationReport, FORECAST_COLUMNS } from "../../../app/calibration/calibration.js";
import { renderCalibration } from "../../render/calibration.js";
import { csvChunks } from "../../render/csv.js";
import { defineCommand } from "../command.js";
import { openOutput } from "../output.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit, present } from "../present.js";

export default defineCommand(calibrationReport, {
  options: { rows: { describe: "Write every forecast to this CSV file" }, ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem calibration": "Do the 80% windows hold for you?",
    "nem calibration --rows forecasts.csv": "Check them yourself",
  },
  async run(context, args) {
    const [limit, write] = [readLimit(args) ?? 5, await openOutput(context, args.rows)];
    const answer = await calibrationReport.run(context, { ...args, rows: args.rows !== undefined });
    const { rows, ...data } = answer.data;
    if (rows) await write(csvChunks(FORECAST_COLUMNS, rows));
    if (args.rows !== "-") present(context, args, { ...answer, data }, renderCalibration, limit);
  },
});
