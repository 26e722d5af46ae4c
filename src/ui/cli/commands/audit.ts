import { relative } from "node:path";
import { type Audit, type AuditResult, auditScripts, type Launcher } from "../../../app/runs/audit.js";
import { count } from "../../../core/numbers.js";
import { printable } from "../../../core/printable.js";
import { formatTurn } from "../../../core/time/durations.js";
import { UsageError } from "../../../platform/errors.js";
import { toJson } from "../../shared/files/json.js";
import { defineCommand } from "../command.js";
import { confirmAndApply, PLAN_OPTIONS } from "../confirm.js";
import { JSON_OPTION } from "../present.js";
import { paint, paragraphs, remark, type Terminal, wrap } from "../terminal/text.js";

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

export function renderAudit({ data: audit, defaultCeilingMs }: AuditResult, terminal: Terminal, cwd: string): string {
  const { launchers, scripts } = audit;
  const short = (path: string): string => (relative(cwd, path).startsWith("..") ? path : relative(cwd, path));
  const rows = launchers.map((launcher) => {
    const verdict = launcher.protected ? paint(terminal, "green", "protected") : paint(terminal, "red", "at risk  ");
    const why = paint(terminal, "dim", printable(reason(launcher, defaultCeilingMs, short)));
    return `${verdict}  ${printable(short(launcher.path))}:${launcher.line}  ${why}`;
  });
  const atRisk = launchers.filter((launcher) => !launcher.protected);
  const headline =
    scripts === 0 ? "No script launches headless Claude Code." : `${auditTotals(audit)} from the wait ceiling.`;
  return paragraphs(
    paint(terminal, "bold", wrap(headline, terminal.width)),
    rows.join("\n"),
    atRisk.some(({ fix_in }) => fix_in) &&
      wrap(
        "`nem audit --fix` sets the ceiling to 0 in the .claude/settings.json that each launch reads.",
        terminal.width,
      ),
    atRisk.some(({ fix_in, overridden }) => !fix_in && !overridden) &&
      wrap(
        "Where nem knows of no project's settings that a launch reads, put `nem run --` before it, or set the variable in the script.",
        terminal.width,
      ),
    atRisk.some(({ overridden }) => overridden) &&
      wrap("A value in settings.local.json or --settings outranks the fix. Change it to 0 by hand.", terminal.width),
    remark(
      terminal,
      "This is a static reading: nothing was run, and what a caller puts in the environment is not seen.",
    ),
  );
}

export function auditTotals({ scripts, protected_scripts }: Audit): string {
  return `${protected_scripts} of ${count(scripts, "script")} ${protected_scripts === 1 || scripts === 1 ? "is" : "are"} protected`;
}

function reason(
  { ceiling_ms, set_by, folder }: Launcher,
  defaultCeilingMs: number,
  short: (path: string) => string,
): string {
  if (set_by === null && folder === null) return "not set, and the folder that it starts in is unknown";
  if (set_by === null) return `not set: waits ${formatTurn(defaultCeilingMs)}`;
  const value = ceiling_ms === null ? "a value that cannot be read" : ceiling_ms === 0 ? "0" : `${ceiling_ms} ms`;
  return `${value}, in ${set_by === "script" ? "the script" : short(set_by)}`;
}
