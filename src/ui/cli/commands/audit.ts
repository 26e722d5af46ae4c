import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Argv } from "yargs";
import { audit, planFix } from "../../../audit/index.js";
import { Failure, UsageError } from "../../../platform/errors.js";
import { auditTotals, renderAudit } from "../../render/audit.js";
import { printable, toJson } from "../../render/text.js";
import { CONFIRM_OPTIONS, carryOut } from "../confirm.js";
import type { Context } from "../context.js";
import { JSON_OPTION, SYNC_OPTION } from "../options.js";
import { withScope } from "../scope.js";

export function register(program: Argv, context: Context): Argv {
  return program.command(
    "audit [folder..]",
    "Scripts whose headless runs can be cut off",
    (command) =>
      command
        .positional("folder", { type: "string", array: true, describe: "By default, every project that nem knows" })
        .options({
          fix: { type: "boolean", describe: "Lift the ceiling in each project's settings" },
          check: { type: "boolean", describe: "Exit 1 if a script is not protected" },
          ...SYNC_OPTION,
          ...CONFIRM_OPTIONS,
          ...JSON_OPTION,
        })
        .example("nem audit ~/code", "Which scripts are protected?")
        .example("nem audit ~/code --fix", "Show a diff, and ask"),
    async (args) => {
      if (args.dryRun && !args.fix) throw new UsageError("--dry-run goes with --fix");
      const named = (args.folder ?? []).map((folder) => resolve(context.cwd, folder));
      const missing = named.find((folder) => !existsSync(folder));
      if (missing) throw new Failure(`${missing}: no such file or folder`);
      const folders = named.length > 0 ? named : await knownProjects(context, args.sync);
      let report = audit(folders, context);
      for (const { path, problem } of report.problems) context.warn(`nem: ${printable(`${path}: ${problem}`)}`);
      if (args.fix) {
        (args.json ? context.warn : context.print)(`${auditTotals(report)}.\n`);
        if (await carryOut(context, args, planFix(report))) report = audit(folders, context);
      }
      context.print(
        args.json ? toJson(report) : (args.fix ? "\n" : "") + renderAudit(report, context.terminal, context.cwd),
      );
      if (args.check && report.protected_scripts < report.scripts) process.exitCode = 1;
    },
  );
}

/** A chat that was started in the home folder, or above it, does not make all that is there a project. */
async function knownProjects(context: Context, sync: boolean): Promise<string[]> {
  const recorded = await withScope(context, { sync }, async ({ history }) => [...history.projects.keys()]);
  const isProject = (path: string): boolean =>
    isAbsolute(path) && !`${context.home}/`.startsWith(path.replace(/\/?$/, "/"));
  const projects = recorded.filter((path) => isProject(path) && existsSync(path));
  if (projects.length === 0) context.warn("nem knows no project on this disk. Name a folder: nem audit ~/code");
  return projects;
}
