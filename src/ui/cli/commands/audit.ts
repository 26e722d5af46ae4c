import { auditScripts } from "../../../app/audit.js";
import { UsageError } from "../../../platform/errors.js";
import { auditTotals, renderAudit } from "../../render/audit.js";
import { toJson } from "../../render/text.js";
import { defineCommand } from "../command.js";
import { confirmAndApply, PLAN_OPTIONS } from "../confirm.js";
import { JSON_OPTION } from "../present.js";

export default defineCommand(auditScripts, {
  options: {
    fix: { flag: true, describe: "Lift the ceiling in each project's settings" },
    check: { flag: true, describe: "Exit 1 if a script is not protected" },
    ...PLAN_OPTIONS,
    ...JSON_OPTION,
  },
  examples: { "nem audit ~/code": "Which scripts are protected?", "nem audit ~/code --fix": "Show a diff, and ask" },
  async run(context, args) {
    for (const flag of ["dry-run", "partial"] as const)
      if (args[flag] && !args.fix) throw new UsageError(`--${flag} goes with --fix`);
    let result = await auditScripts.run(context, args);
    const plan = args.fix ? result.fix() : null;
    if (plan) {
      (args.json ? context.note : context.print)(`${auditTotals(result.data)}.\n`);
      const quiet = { ...context, warn: () => undefined };
      if (await confirmAndApply(context, args, plan)) result = await auditScripts.run(quiet, { ...args, sync: false });
    }
    const { data } = result;
    context.print(args.json ? toJson(data) : (plan ? "\n" : "") + renderAudit(result, context.terminal(), context.cwd));
    return plan?.refusals.size || (args.check && data.protected_scripts < data.scripts) ? 1 : 0;
  },
});
