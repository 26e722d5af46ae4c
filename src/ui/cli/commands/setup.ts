import { planSetup } from "../../../app/setup.js";
import { renderFollowerWarning, renderNoticeOffer, renderSetupSummary } from "../../render/setup.js";
import { wrap } from "../../render/text.js";
import { defineCommand } from "../command.js";
import { confirmAndApply, PLAN_OPTIONS } from "../confirm.js";

export default defineCommand(planSetup, {
  options: PLAN_OPTIONS,
  examples: {
    "nem setup": "Say what would change, and ask",
    "nem setup --dry-run": "Show every line that would change",
    "nem setup --wait-ceiling 0 --no-live": "Only keep unattended runs from being cut off",
  },
  async run(context, args) {
    const { plan, files, startsFollower, lacksNoticePlace, notes, unshown, finish } = await planSetup.run(
      context,
      args,
    );
    const terminal = context.terminal();
    const isApplied = await confirmAndApply(context, args, plan, {
      unshown,
      summary: renderSetupSummary(files, { isUndo: args.undo === true, terminal, home: context.home }),
      consequence: startsFollower ? renderFollowerWarning(terminal) : undefined,
    });
    const isAsPlanned = isApplied || (plan.changes.length === 0 && !args["dry-run"]);
    if (isAsPlanned) finish();
    // The notes tell of the files as planned, which would mislead after a no, or after a refusal has stopped everything.
    const isBlocked = plan.refusals.size > 0 && !args.partial;
    if (!isBlocked && (isAsPlanned || args["dry-run"]))
      for (const note of notes) context.print(wrap(note, terminal.width));
    if (isAsPlanned && !isBlocked && lacksNoticePlace) context.print(`\n${renderNoticeOffer(terminal)}`);
    return plan.refusals.size > 0 ? 1 : 0;
  },
});
