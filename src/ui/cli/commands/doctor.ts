import { doctorReport } from "../../../app/doctor.js";
import { renderDoctor } from "../../render/doctor.js";
import { toJson } from "../../render/text.js";
import { viewOf } from "../../render/view.js";
import { command } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, limitOf } from "../present.js";

export default command(doctorReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: { "nem doctor": "Sources, store, hooks and files with problems" },
  async run(context, args) {
    const [limit, { data, scope }] = [limitOf(args) ?? 50, await doctorReport.run(context, args)];
    context.print(
      args.json ? toJson(data) : renderDoctor(data, viewOf(scope, context.terminal(), limit), context.home),
    );
    return data.notify.test === "failed" ? 1 : 0;
  },
});
