/** `nem audit`: which scripts start headless runs that the wait ceiling can cut off. `src/audit/` does the reading. */

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { ScriptAudit } from "../../audit/index.js";
import type { ChangePlan } from "../../platform/editing/change-plan.js";
import { Failure } from "../../platform/errors.js";
import type { FileProblem } from "../../platform/files/find-files.js";
import { DEFAULT_CEILING_MS } from "../../sources/claude-code/wait-ceiling.js";
import type { Host } from "../host.js";
import { withScope } from "../scope/open-scope.js";
import { SYNC_OPTION } from "../scope/options.js";
import { defineUseCase } from "../use-case.js";

export type { Launcher } from "../../audit/index.js";

export type Audit = Omit<ScriptAudit, "problems"> & { readonly problems: readonly FileProblem[] };

export type AuditResult = {
  readonly data: Audit;
  /** How long a run waits where nothing sets the ceiling. */
  readonly defaultCeilingMs: number;
  /** The changes that would protect the launches that are at risk. */
  fix(): ChangePlan;
};

export const auditScripts = defineUseCase({
  name: "audit",
  summary: "Scripts whose headless runs can be cut off",
  options: {
    folder: { positional: true, list: true, describe: "By default, every project that nem knows" },
    ...SYNC_OPTION,
  },
  async run(host, { folder = [], sync }): Promise<AuditResult> {
    const named = folder.map((path) => resolve(host.cwd, path));
    const missing = named.find((path) => !existsSync(path));
    if (missing) throw new Failure(`${missing}: no such file or folder`);
    // The parsers of shell and YAML are large, so they are loaded only for this command.
    const { audit, planFix } = await import("../../audit/index.js");
    const found = audit(named.length > 0 ? named : await listKnownProjects(host, sync), host);

    const wording = await host.loadWording();
    const problems = found.problems.map((problem) => ({
      path: problem.path,
      problem: wording.describeAuditProblem(problem),
    }));
    for (const { path, problem } of problems) host.warn(`${path}: ${problem}`);
    return { data: { ...found, problems }, defaultCeilingMs: DEFAULT_CEILING_MS, fix: () => planFix(found) };
  },
});

async function listKnownProjects(host: Host, sync: boolean | undefined): Promise<string[]> {
  const recorded = await withScope(host, { sync }, async ({ history }) => [...history.projects.keys()]);
  // A chat that was started in the home folder, or above it, does not make everything there a project.
  const containsHome = (path: string): boolean => `${host.home}/`.startsWith(path.replace(/\/?$/, "/"));
  const projects = recorded.filter((path) => isAbsolute(path) && !containsHome(path) && existsSync(path));
  if (projects.length === 0) host.warn("no project that it knows is on this disk. Name a folder: nem audit ~/code");
  return projects;
}
