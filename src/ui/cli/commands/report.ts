import { overviewReport } from "../../../app/overview/overview.js";
import { printable } from "../../../core/printable.js";
import { toJson } from "../../render/text.js";
import { viewOf } from "../../render/view.js";
import { command } from "../command.js";
import { isStandardOutput, outputTo } from "../output.js";
import { DEMO_LABEL, JSON_OPTION } from "../present.js";

export default command(overviewReport, {
  options: { out: { describe: "The file (nem-report.html), or - for standard output" }, ...JSON_OPTION },
  examples: { "nem report --period last-month --out report.html": "Last month, against the one before" },
  async run(context, args) {
    const out = args.out ?? (args.json ? undefined : "nem-report.html");
    const write = await outputTo(context, out);
    const { data, scope } = await overviewReport.run(context, args);
    if (out !== undefined) {
      const { renderReport } = await import("../../web/report/document.js");
      const view = viewOf(scope, context.terminal());
      await write([renderReport({ overview: data, view, notice: args.demo ? DEMO_LABEL : undefined })]);
    }
    if (!isStandardOutput(out)) context.print(args.json ? toJson(data) : `Wrote ${printable(out ?? "")}`);
  },
});
