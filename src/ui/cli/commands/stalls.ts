import { stallsReport } from "../../../app/stalls.js";
import { renderStalls } from "../../render/stalls.js";
import { command } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, limitOf, present } from "../present.js";

export default command(stallsReport, {
  options: { check: { flag: true, describe: "Exit 1 if there is a stall" }, ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem stalls --since 1d": "Did last night's loop die?",
    'nem stalls . --since "$started" --check || break': "Stop a loop after a dead run",
  },
  async run(context, args) {
    const [limit, answer] = [limitOf(args) ?? 10, await stallsReport.run(context, args)];
    present(context, args, answer, renderStalls, limit);
    return args.check && answer.data.stalls.length > 0 ? 1 : 0;
  },
});
