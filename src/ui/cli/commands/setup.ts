import { planSetup } from "../../../app/setup.js";
import { wrap } from "../../render/text.js";
import { command } from "../command.js";
import { CONFIRM_OPTIONS, carryOut } from "../confirm.js";

export default command(planSetup, {
  options: CONFIRM_OPTIONS,
  examples: {
    "nem setup": "Show the changes, and ask",
    "nem setup --wait-ceiling 0 --no-live": "Only keep unattended runs from being cut off",
  },
  async run(context, args) {
    const { plan, notes, begin, finish } = await planSetup.run(context, args);
    const isApplied = await carryOut(context, args, plan, begin);
    if (isApplied || (plan.changes.length === 0 && !args["dry-run"])) finish();
    for (const note of notes) context.print(wrap(note, context.terminal().width));
    return plan.refusals.length > 0 ? 1 : 0;
  },
});
