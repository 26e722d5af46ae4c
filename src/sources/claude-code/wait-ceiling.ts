import { join } from "node:path";
import { fields, parseJson } from "../../core/fields.js";
import { count } from "../../core/numbers.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import type { Environment } from "../../platform/environment.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { findEnclosingCheckout } from "../../platform/git.js";
import type { WaitCeiling } from "../source.js";
import { claudeHome } from "./places.js";
import { wrongKeyIn } from "./settings-types.js";

/** How long `claude -p` waits for background work after its last turn. 0 waits for as long as it takes. */
export const CEILING_VARIABLE = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";
export const DEFAULT_CEILING_MS = 10 * MINUTE_MS;

export const waitCeiling: WaitCeiling = {
  variable: CEILING_VARIABLE,
  defaultMs: DEFAULT_CEILING_MS,
  warning(projects, environment) {
    const isLifted = (project: string | null): boolean => {
      const set = findCeilingSetting(listSettingsPaths(project ?? undefined, environment));
      return isProtective(parseCeilingMs(set?.value ?? environment.variables[CEILING_VARIABLE]));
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

function localSettingsPath(root: string): string {
  return join(root, ".claude", "settings.local.json");
}

const SETTING_SOURCES = ["local", "project", "user"] as const;

/**
 * The settings that a run reads, the strongest first. Shared settings come from the folder that it starts in alone, and
 * local ones from the repository's root too.
 */
export function listSettingsPaths(
  folder: string | undefined,
  environment: Environment,
  sources: readonly string[] = SETTING_SOURCES,
): string[] {
  const root = folder === undefined || process.platform === "win32" ? undefined : findEnclosingCheckout(folder);
  const paths = {
    local: [folder, root === environment.home ? undefined : root].flatMap((one) => (one ? localSettingsPath(one) : [])),
    project: folder ? [projectSettingsPath(folder)] : [],
    user: [userSettingsPath(environment)],
  };
  return SETTING_SOURCES.flatMap((source) => (sources.includes(source) ? paths[source] : []));
}

/** Why Claude Code would drop these settings whole. */
export function explainIgnoredSettings(json: string): string | undefined {
  const settings = parseJson(json.trim());
  return settings === undefined
    ? "it is not strict JSON, which has no comments or trailing commas"
    : wrongKeyIn(settings);
}

export function readCeilingFromJson(json: string): string | undefined {
  const value = fields(fields(parseJson(json.trim())).env)[CEILING_VARIABLE];
  return (typeof value === "string" || typeof value === "number") && !explainIgnoredSettings(json)
    ? String(value)
    : undefined;
}

/** No limit, or one that somebody has raised on purpose. */
export function isProtective(ceilingMs: number | null): boolean {
  return ceilingMs === 0 || (ceilingMs ?? 0) > DEFAULT_CEILING_MS;
}

/** The first of these files that sets the ceiling. Any of them overrides the environment. */
export function findCeilingSetting(
  paths: readonly string[],
): { readonly path: string; readonly value: string } | undefined {
  return paths.flatMap((path) => {
    const value = readCeilingFromJson(readTextOrEmpty(path));
    return value === undefined ? [] : { path, value };
  })[0];
}

export function parseCeilingMs(value: string | undefined): number | null {
  return value !== undefined && /^\s*\d+\s*$/.test(value) ? Number(value) : null;
}
