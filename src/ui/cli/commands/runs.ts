import { runsReport } from "../../../app/runs/runs.js";
import { renderRuns } from "../../render/runs.js";
import { command } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, limitOf, present } from "../present.js";

export default command(runsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: { "nem runs --since 1d": "Last night", "nem runs --retire nightly": "That job is over" },
  async run(context, args) {
    const [limit, answer] = [limitOf(args) ?? 20, await runsReport.run(context, args)];
    if (args.retire !== undefined) context.note(`nem no longer expects runs of ${args.retire}.`);
    if (args.retire === undefined || args.json) present(context, args, answer, renderRuns, limit);
  },
});
