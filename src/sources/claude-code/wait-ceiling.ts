import { join } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import { fields } from "../../core/fields.js";
import type { Environment } from "../../platform/environment.js";
import { sideText } from "../../platform/side-file.js";
import { CEILING_VARIABLE } from "./ceiling.js";
import { claudeHome } from "./transcript.js";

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
