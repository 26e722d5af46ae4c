import { runsReport } from "../../../app/runs/runs.js";
import { printable } from "../../../core/printable.js";
import { renderRuns } from "../../render/runs.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit, present } from "../present.js";

export default defineCommand(runsReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: { "nem runs --since 1d": "Last night", "nem runs api --retire nightly": "That job is over" },
  async run(context, args) {
    const [limit, answer] = [readLimit(args) ?? 20, await runsReport.run(context, args)];
    for (const project of answer.data.retired_in ?? [])
      context.note(printable(`nem no longer expects runs of ${args.retire} in ${project}.`));
    if (args.retire === undefined || args.json) present(context, args, answer, renderRuns, limit);
  },
});
