import { overviewReport } from "../../../app/reports/overview.js";
import { printable } from "../../../core/printable.js";
import { defineCommand } from "../command.js";
import { isStandardOutput, openOutput } from "../output.js";
import { DEMO_LABEL, JSON_OPTION } from "../present.js";
import { toJson } from "../terminal/text.js";
import { createView } from "../terminal/view.js";

export default defineCommand(overviewReport, {
  options: { out: { describe: "The file (nem-report.html), or - for standard output" }, ...JSON_OPTION },
  examples: { "nem report --period last-month --out report.html": "Last month, against the one before" },
  async run(context, args) {
    const out = args.out ?? (args.json ? undefined : "nem-report.html");
    const write = await openOutput(context, out);
    const { data, scope } = await overviewReport.run(context, args);
    if (out !== undefined) {
      const { renderReport } = await import("../../web/report/document.js");
      const view = createView(scope, context.terminal());
      await write([renderReport({ overview: data, view, notice: args.demo ? DEMO_LABEL : undefined })]);
    }
    if (!isStandardOutput(out)) context.print(args.json ? toJson(data) : `Wrote ${printable(out ?? "")}`);
  },
});
