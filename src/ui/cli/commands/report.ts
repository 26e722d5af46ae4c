import type { Argv } from "yargs";
import { overview } from "../../../app/overview/overview.js";
import { printable, toJson } from "../../render/text.js";
import type { Context } from "../context.js";
import { HISTORY_OPTIONS, TARGET, VALUE } from "../options.js";
import { writeOut } from "../output.js";
import { DEMO_LABEL, viewOf, whyEmpty, withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "report [target]",
    "Write one self-contained HTML page",
    (command) =>
      command
        .positional("target", TARGET)
        .options({
          out: { ...VALUE, describe: "The file (nem-report.html), or - for standard output" },
          ...HISTORY_OPTIONS,
        })
        .example("nem report --period last-month --out report.html", "Last month, against the one before"),
    (args) =>
      withScope(context, args, async (scope) => {
        const report = await overview(scope);
        const out = args.out ?? (args.json ? undefined : "nem-report.html");
        if (out !== undefined) {
          const { renderPage } = await import("../../render/html/page.js");
          const page = renderPage(
            report,
            viewOf(context, scope),
            args.demo ? DEMO_LABEL : undefined,
            await whyEmpty(context, scope),
          );
          await writeOut(context, scope.history.db, out, [page]);
        }
        if (out !== "-") context.print(args.json ? toJson(report) : `Wrote ${printable(out ?? "")}`);
      }),
  );
}
