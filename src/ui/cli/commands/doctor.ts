import { loadConfig } from "../../../app/config-file.js";
import { doctorReport } from "../../../app/doctor.js";
import { checkNotifying } from "../../../app/notify/notify.js";
import { renderDoctor, renderNotifyTest } from "../../render/doctor.js";
import { toJson } from "../../render/text.js";
import { createView } from "../../render/view.js";
import { defineCommand } from "../command.js";
import { JSON_OPTION, LIST_OPTIONS, readLimit } from "../present.js";

export default defineCommand(doctorReport, {
  options: { ...LIST_OPTIONS, ...JSON_OPTION },
  examples: {
    "nem doctor": "Sources, store, hooks and files with problems",
    "nem doctor --test-notify": "Does a notice reach me?",
  },
  async run(context, args) {
    const limit = readLimit(args) ?? 50;
    const testNotify = () => checkNotifying(context, loadConfig(context.dataFolder, context.home), true);
    const tested = args["test-notify"] ? await testNotify() : undefined;
    const status = tested?.test === "failed" ? 1 : 0;
    if (tested && !args.json) {
      context.print(renderNotifyTest(tested));
      return status;
    }
    const { data, scope } = await doctorReport.run(context, args);
    context.print(
      args.json
        ? toJson({ ...data, notify: tested ?? data.notify })
        : renderDoctor(data, createView(scope, context.terminal(), limit), context.home),
    );
    return status;
  },
});
