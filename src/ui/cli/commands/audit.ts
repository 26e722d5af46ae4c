/**
 * `nem audit`: finds the scripts that launch headless Claude Code without lifting its wait ceiling, which limits how
 * long it waits for background work before it exits.
 */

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
import { headline, paint, paragraphs, remark, type Terminal, wrap } from "../terminal/text.js";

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
      const say = args.json ? context.note : context.print;
      say(`${describeTotals(result.data)}.\n`);
      // After a fix, the audit runs again. Its warnings are dropped, since they would repeat those of the first run.
      const quiet = { ...context, warn: () => undefined };
      if (await confirmAndApply(context, args, plan)) result = await auditScripts.run(quiet, { ...args, sync: false });
    }
    const { data } = result;
    if (args.json) context.print(toJson(data));
    else context.print((plan ? "\n" : "") + renderAudit(result, context.terminal(), context.cwd));
    if (plan && plan.refusals.size > 0) return 1;
    return args.check && data.protected_scripts < data.scripts ? 1 : 0;
  },
});

function renderAudit({ data: audit, defaultCeilingMs }: AuditResult, terminal: Terminal, cwd: string): string {
  const rows = audit.launchers.map((launcher) => {
    const verdict = launcher.protected ? paint(terminal, "green", "protected") : paint(terminal, "red", "at risk  ");
    const ceiling = paint(terminal, "dim", printable(describeCeiling(launcher, defaultCeilingMs, cwd)));
    return `${verdict}  ${printable(shortenPath(launcher.path, cwd))}:${launcher.line}  ${ceiling}`;
  });
  const title =
    audit.scripts === 0
      ? "No script launches headless Claude Code."
      : `${describeTotals(audit)} from the wait ceiling.`;
  return paragraphs(
    headline(terminal, title),
    rows.join("\n"),
    ...listAdvice(audit).map((advice) => wrap(advice, terminal.width)),
    remark(
      terminal,
      "This is a static reading: nothing was run, and what a caller puts in the environment is not seen.",
    ),
  );
}

function listAdvice({ launchers }: Audit): string[] {
  const atRisk = launchers.filter((launcher) => !launcher.protected);
  const advice: string[] = [];
  if (atRisk.some(({ fix_in }) => fix_in))
    advice.push("`nem audit --fix` sets the ceiling to 0 in the .claude/settings.json that each launch reads.");
  if (atRisk.some(({ fix_in, overridden }) => !fix_in && !overridden))
    advice.push(
      "Where nem knows of no project's settings that a launch reads, put `nem run --` before it, or set the variable in the script.",
    );
  if (atRisk.some(({ overridden }) => overridden))
    advice.push("A value in settings.local.json or --settings outranks the fix. Change it to 0 by hand.");
  return advice;
}

function describeTotals({ scripts, protected_scripts }: Audit): string {
  const verb = protected_scripts === 1 || scripts === 1 ? "is" : "are";
  return `${protected_scripts} of ${count(scripts, "script")} ${verb} protected`;
}

/** Says what wait ceiling a launch has, and where it is set. */
function describeCeiling({ ceiling_ms, set_by, folder }: Launcher, defaultCeilingMs: number, cwd: string): string {
  if (set_by === null && folder === null) return "not set, and the folder that it starts in is unknown";
  if (set_by === null) return `not set: waits ${formatTurn(defaultCeilingMs)}`;
  const place = set_by === "script" ? "the script" : shortenPath(set_by, cwd);
  if (ceiling_ms === null) return `a value that cannot be read, in ${place}`;
  return ceiling_ms === 0 ? `0, in ${place}` : `${ceiling_ms} ms, in ${place}`;
}

/** A path inside the current folder is shown relative to it. */
function shortenPath(path: string, cwd: string): string {
  const relativePath = relative(cwd, path);
  return relativePath.startsWith("..") ? path : relativePath;
}
