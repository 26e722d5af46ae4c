import { stallsReport } from "../../../app/runs/stalls.js";
import { count } from "../../../core/numbers.js";
import { UsageError } from "../../../platform/errors.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, present, readLimit } from "../present.js";
import { renderStalls } from "../terminal/stalls.js";

export default defineCommand(stallsReport, {
  options: {
    check: { flag: true, describe: "Exit 1 if there is a stall" },
    expect: { describe: "With --check, also if there are fewer runs than this" },
    ...LIST_OPTIONS,
    ...JSON_OPTION,
  },
  examples: {
    "nem stalls --since 1d": "Did last night's loop die?",
    'nem stalls . --since "$started" --check --expect 1 || break': "Stop a loop after a dead run",
  },
  async run(context, args) {
    const { check, expect = "0" } = args;
    if (args.expect !== undefined && !check) throw new UsageError("--expect goes with --check");
    if (!/^\d+$/.test(expect)) throw new UsageError(`--expect (${expect}) is not a number of runs`);
    const [limit, answer] = [readLimit(args) ?? 10, await stallsReport.run(context, args)];
    present(context, args, answer, renderStalls, limit);
    const { stalls, coverage } = answer.data;
    const isShort = coverage.runs < Number(expect);
    if (isShort) context.warn(`expected ${count(Number(expect), "run")}, and found ${coverage.runs}.`);
    else if (check && answer.scope.noHistory && coverage.runs === 0)
      context.warn("no run found, so nothing was checked.");
    return check && (stalls.length > 0 || isShort) ? 1 : 0;
  },
});
