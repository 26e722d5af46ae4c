import { planSetup } from "../../../app/setup.js";
import { wrap } from "../../render/text.js";
import { command } from "../command.js";
import { carryOut, PLAN_OPTIONS } from "../confirm.js";

export default command(planSetup, {
  options: PLAN_OPTIONS,
  examples: {
    "nem setup": "Show the changes, and ask",
    "nem setup --wait-ceiling 0 --no-live": "Only keep unattended runs from being cut off",
  },
  async run(context, args) {
    const { plan, notes, unshown, finish } = await planSetup.run(context, args);
    const isApplied = await carryOut(context, args, plan, unshown);
    if (isApplied || (plan.changes.length === 0 && !args["dry-run"])) finish();
    // The notes tell of the files as planned, which would mislead after a refusal has stopped everything.
    const isBlocked = plan.refusals.size > 0 && !args.partial;
    if (!isBlocked) for (const note of notes) context.print(wrap(note, context.terminal().width));
    return plan.refusals.size > 0 ? 1 : 0;
  },
});
