/**
 * `nem audit`: finds the scripts, in the given folders or in every known project, whose headless runs can be cut off.
 */

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Audit } from "../../audit/index.js";
import type { ChangePlan } from "../../platform/editing/change-plan.js";
import { Failure } from "../../platform/errors.js";
import { DEFAULT_CEILING_MS } from "../../sources/claude-code/wait-ceiling.js";
import type { Host } from "../host.js";
import { withScope } from "../scope/open-scope.js";
import { SYNC_OPTION } from "../scope/options.js";
import { defineUseCase } from "../use-case.js";

export type { Audit, Launcher } from "../../audit/index.js";

export type AuditResult = {
  readonly data: Audit;
  /** How long a headless run waits for background work when nothing sets the ceiling. */
  readonly defaultCeilingMs: number;
  /** Plans the changes to the scripts that would protect their runs. */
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
    const { audit, planFix } = await import("../../audit/index.js");
    const data = audit(named.length > 0 ? named : await listKnownProjects(host, sync), host);
    for (const { path, problem } of data.problems) host.warn(`${path}: ${problem}`);
    return { data, defaultCeilingMs: DEFAULT_CEILING_MS, fix: () => planFix(data) };
  },
});

/**
 * The known projects that are on this disk. The home folder and those above it are left out, even if a chat began
 * there.
 */
async function listKnownProjects(host: Host, sync: boolean | undefined): Promise<string[]> {
  const recorded = await withScope(host, { sync }, async ({ history }) => [...history.projects.keys()]);
  const isProject = (path: string): boolean =>
    isAbsolute(path) && !`${host.home}/`.startsWith(path.replace(/\/?$/, "/"));
  const projects = recorded.filter((path) => isProject(path) && existsSync(path));
  if (projects.length === 0) host.warn("no project that it knows is on this disk. Name a folder: nem audit ~/code");
  return projects;
}
