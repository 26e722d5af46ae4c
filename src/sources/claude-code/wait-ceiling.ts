import { join } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import { fields } from "../../core/fields.js";
import { count, MINUTE_MS } from "../../core/format.js";
import type { Environment } from "../../platform/environment.js";
import { sideText } from "../../platform/side-file.js";
import type { WaitCeiling } from "../source.js";
import { claudeHome } from "./home.js";

/** How long `claude -p` waits for background work after its last turn. 0 waits for as long as it takes. */
export const CEILING_VARIABLE = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";
export const DEFAULT_CEILING_MS = 10 * MINUTE_MS;

export const waitCeiling: WaitCeiling = {
  variable: CEILING_VARIABLE,
  defaultMs: DEFAULT_CEILING_MS,
  advice: `Set ${CEILING_VARIABLE} to 0: \`nem run\` does so for one command, \`nem setup --wait-ceiling 0\` for every project, and \`nem audit\` finds the scripts that lack it.`,
  warning(projects, environment) {
    const isLifted = (project: string | null): boolean => {
      const set = ceilingSetIn(project ? settingsPaths(project, environment) : [userSettingsPath(environment)]);
      return ceilingMsOf(set?.value ?? environment.variables[CEILING_VARIABLE]) === 0;
    };
    const lifted = new Set([...new Set(projects)].filter(isLifted));
    const exposed = projects.filter((project) => !lifted.has(project)).length;
    if (exposed === 0) return undefined;
    return (
      `You have ${count(exposed, "headless Claude Code chat")}, and no setting lifts the wait ceiling (${CEILING_VARIABLE}), ` +
      "so background work can be killed. `nem setup --wait-ceiling 0` lifts it everywhere, and `nem audit` checks your scripts."
    );
  },
};

export const CEILING_SETTING = ["env", CEILING_VARIABLE];

export function userSettingsPath(environment: Environment): string {
  return join(claudeHome(environment), "settings.json");
}

export function projectSettingsPath(root: string): string {
  return join(root, ".claude", "settings.json");
}

export function localSettingsPath(root: string): string {
  return join(root, ".claude", "settings.local.json");
}

/** The settings that a run in a project reads, the strongest first. A CI runner has only those that are committed. */
export function settingsPaths(root: string, environment: Environment | null): string[] {
  const shared = projectSettingsPath(root);
  return environment ? [localSettingsPath(root), shared, userSettingsPath(environment)] : [shared];
}

/** Claude Code ignores settings that it cannot parse. */
export function ceilingInJson(json: string): string | undefined {
  const errors: ParseError[] = [];
  const value = fields(fields(parse(json, errors, { allowTrailingComma: true })).env)[CEILING_VARIABLE];
  return errors.length === 0 && (typeof value === "string" || typeof value === "number") ? String(value) : undefined;
}

/** The first of these files that sets the ceiling. Any of them overrides the environment. */
export function ceilingSetIn(paths: readonly string[]): { readonly path: string; readonly value: string } | undefined {
  return paths.flatMap((path) => {
    const value = ceilingInJson(sideText(path));
    return value === undefined ? [] : { path, value };
  })[0];
}

export function ceilingMsOf(value: string | undefined): number | null {
  return value !== undefined && /^\s*\d+\s*$/.test(value) ? Number(value) : null;
}
