/**
 * Checks scripts against Claude Code's wait ceiling, the time after which `claude -p` kills its unfinished background
 * work. `find-scripts.ts` finds each launch, and this file works out which ceiling is in force there. No script is run.
 */

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ChangePlan } from "../platform/editing/change-plan.js";
import { JsonFile, NO_SETTINGS } from "../platform/editing/json-file.js";
import type { Environment } from "../platform/environment.js";
import { readTextOrEmpty } from "../platform/files/optional-files.js";
import { findEnclosingCheckout, isCheckout } from "../platform/git.js";
import { requireLoadable } from "../sources/claude-code/settings-types.js";
import {
  CEILING_SETTING,
  CEILING_VARIABLE,
  explainIgnoredSettings,
  findCeilingSetting,
  isProtective,
  listSettingsPaths,
  parseCeilingMs,
  projectSettingsPath,
  readCeilingFromJson,
} from "../sources/claude-code/wait-ceiling.js";
import { type AuditProblem, findScripts, type Script } from "./find-scripts.js";
import { type Launch, REPOSITORY_ROOT, SCRIPT_FOLDER, UNREADABLE } from "./launch.js";

export type { AuditProblem };

/** One line of a script that starts headless Claude Code, with the ceiling in force there. */
export type Launcher = {
  readonly path: string;
  readonly line: number;
  readonly protected: boolean;
  /** Null where nothing sets the ceiling, or where only running the script would tell its value. */
  readonly ceiling_ms: number | null;
  /** `script`, or the settings file that decides the ceiling. Null where nothing sets it. */
  readonly set_by: string | null;
  /** The ceiling is set somewhere that outranks the project's settings, so a fix there cannot change it. */
  readonly overridden: boolean;
  /** The project's root. */
  readonly project: string;
  /** The folder in which Claude Code starts. Null where only running the script would tell. */
  readonly folder: string | null;
  /**
   * The settings file in which `--fix` would turn the ceiling off. Null if the launch reads no file in which a fix may
   * be written and would take effect.
   */
  readonly fix_in: string | null;
};

export type ScriptAudit = {
  readonly launchers: readonly Launcher[];
  readonly scripts: number;
  /** A script is protected if every launch in it is. */
  readonly protected_scripts: number;
  readonly problems: readonly AuditProblem[];
};

export function audit(folders: readonly string[], environment: Environment): ScriptAudit {
  const seenPaths = new Set<string>();
  const problems: AuditProblem[] = [];
  const launchersByScript: Launcher[][] = [];
  for (const folder of folders) {
    for (const script of findScripts(folder, seenPaths, problems)) {
      const project = findProjectRoot(script.path, folder, environment);
      launchersByScript.push(checkScript(script, project, environment, problems));
    }
  }
  const protectedScripts = launchersByScript.filter((launchers) => launchers.every((launcher) => launcher.protected));
  return {
    launchers: launchersByScript.flat().sort(compareByPathAndLine),
    scripts: launchersByScript.length,
    protected_scripts: protectedScripts.length,
    problems,
  };
}

/**
 * Plans to turn the ceiling off in the settings of the folder where each unprotected launch starts, which works for a
 * script in any language.
 */
export function planFix({ launchers }: ScriptAudit): ChangePlan {
  const atRisk = launchers.filter((launcher) => !launcher.protected);
  const paths = new Set(atRisk.map(({ fix_in }) => fix_in).filter((path) => path !== null));
  const plan = new ChangePlan();
  for (const path of paths) {
    plan.edit(path, (before) => {
      const file = new JsonFile(before?.trim() ? before : NO_SETTINGS);
      requireLoadable(file);
      file.set(CEILING_SETTING, "0");
      return file.text;
    });
  }
  return plan;
}

function compareByPathAndLine(a: Launcher, b: Launcher): number {
  if (a.path === b.path) return a.line - b.line;
  return a.path < b.path ? -1 : 1;
}

/**
 * The nearest folder above the script that is a checkout or has `.claude`. Failing that, a guess from the audited
 * folder.
 */
function findProjectRoot(scriptPath: string, auditedPath: string, { home }: Environment): string {
  for (let folder = dirname(scriptPath); folder !== dirname(folder); folder = dirname(folder)) {
    // The home folder's `.claude` holds the user's settings, and does not make the home folder a project.
    if (folder !== home && (isCheckout(folder) || existsSync(join(folder, ".claude")))) return folder;
  }
  const [child, ...below] = relative(auditedPath, scriptPath).split(sep);
  // With no child, the user named the script itself.
  if (!child) return dirname(scriptPath);
  const isInVisibleSubfolder = below.length > 0 && !child.startsWith(".");
  return isInVisibleSubfolder ? join(auditedPath, child) : auditedPath;
}

function checkScript(script: Script, project: string, environment: Environment, problems: AuditProblem[]): Launcher[] {
  // A function that calls itself gives the same launch thousands of times, and checking one reads several files.
  const checked = new Map<string, Launcher>();
  const launchers = script.launches.map((launch) => {
    const key = JSON.stringify(launch);
    const launcher = checked.get(key) ?? checkLaunch(launch, script.path, project, environment, problems);
    checked.set(key, launcher);
    return launcher;
  });
  // A launch in a function that is called twice is one launcher, protected only if it is both times. So the launchers
  // at risk are put last, where they replace the others of their line.
  launchers.sort((a, b) => Number(b.protected) - Number(a.protected));
  const byLine = new Map(launchers.map((launcher) => [launcher.line, launcher]));
  return [...byLine.values()];
}

/** A value of the ceiling, and where it is set: a settings file's path, or `script`. */
type CeilingSetting = { readonly path: string; readonly value: string | undefined };

function checkLaunch(
  launch: Launch,
  scriptPath: string,
  project: string,
  environment: Environment,
  problems: AuditProblem[],
): Launcher {
  const scriptFolder = dirname(scriptPath);
  const folder = resolveStartFolder(launch, scriptFolder, project, environment);
  const settingsPaths = listSettingsPaths(folder, environment, listSettingSources(launch));
  for (const path of settingsPaths) noteIfIgnored(path, problems);

  // The `--settings` flag outranks the settings files, and those outrank the script's environment.
  const fromFlag = readCeilingFromFlag(launch, [folder ?? project, scriptFolder]);
  const setting = fromFlag ?? findCeilingSetting(settingsPaths) ?? { path: "script", value: launch.value };
  const ceilingMs = parseCeilingMs(setting.value);
  const overridden = fromFlag !== undefined || setting.path.endsWith("settings.local.json");
  const projectSettings = projectSettingsPath(folder ?? project);
  const isFixable = !overridden && folder !== environment.home && settingsPaths.includes(projectSettings);
  return {
    path: scriptPath,
    line: launch.line,
    protected: isProtective(ceilingMs),
    ceiling_ms: ceilingMs,
    set_by: setting.value ? setting.path : null,
    overridden,
    project,
    folder: folder ?? null,
    fix_in: isFixable ? projectSettings : null,
  };
}

/**
 * The kinds of settings that a launch reads, or undefined if it reads all kinds. On another machine, only the project's
 * committed settings exist.
 */
function listSettingSources({ sources, isElsewhere }: Launch): readonly string[] | undefined {
  if (!isElsewhere) return sources;
  return !sources || sources.includes("project") ? ["project"] : [];
}

/**
 * The folder in which a launch starts, or undefined if that is unknown or not on this disk. A script is assumed to be
 * started in its project's root.
 */
function resolveStartFolder(
  { folder = ".", isElsewhere }: Launch,
  scriptFolder: string,
  project: string,
  { home }: Environment,
): string | undefined {
  if (folder.includes(UNREADABLE) || (isElsewhere && folder.startsWith("~"))) return undefined;
  // The replacements are functions, so that a `$` in a path is not taken for a pattern.
  const path = folder
    .replace(SCRIPT_FOLDER, () => scriptFolder)
    .replace(REPOSITORY_ROOT, () => findEnclosingCheckout(scriptFolder) ?? project)
    .replace(/^~(?=\/|$)/, () => home);
  const candidates = [resolve(project, path), resolve(scriptFolder, path)];
  return candidates.find((candidate) => existsSync(candidate));
}

/** Adds a problem, once, for a settings file that sets the ceiling but that Claude Code will not load. */
function noteIfIgnored(path: string, problems: AuditProblem[]): void {
  if (problems.some((problem) => problem.path === path)) return;
  const json = readTextOrEmpty(path);
  const cause = json.includes(CEILING_VARIABLE) ? explainIgnoredSettings(json) : undefined;
  if (cause) problems.push({ type: "ignored-settings", path, cause });
}

/** `--settings` takes JSON, or the path of a file, which is looked for in each of `folders`. */
function readCeilingFromFlag({ settings }: Launch, folders: readonly string[]): CeilingSetting | undefined {
  if (settings === undefined) return undefined;
  const value = readCeilingFromJson(settings);
  if (value !== undefined) return { path: "script", value };
  return findCeilingSetting(folders.map((folder) => resolve(folder, settings)));
}
