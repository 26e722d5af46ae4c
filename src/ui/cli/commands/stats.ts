import { statsReport } from "../../../app/stats/stats.js";
import { renderStats, STATS_ROWS } from "../../render/stats.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit, present } from "../present.js";

export default defineCommand(statsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem stats . --period last-week": "This project, last week",
    "nem stats --by day --since 14d": "Each of the last two weeks' days",
  },
  async run(context, args) {
    const limit = readLimit(args) ?? STATS_ROWS;
    present(context, args, await statsReport.run(context, args), renderStats, limit);
  },
});
