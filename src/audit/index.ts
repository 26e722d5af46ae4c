import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ChangePlan } from "../platform/editing/change-plan.js";
import { JsonFile, NO_SETTINGS } from "../platform/editing/json-file.js";
import type { Environment } from "../platform/environment.js";
import type { FileProblem } from "../platform/files/find-files.js";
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
import { findScripts, type Script } from "./find-scripts.js";
import { type Launch, ROOT, SCRIPT_FOLDER, UNREADABLE } from "./launch.js";

export type Launcher = {
  readonly path: string;
  readonly line: number;
  readonly protected: boolean;
  /** The value in force. Null where nothing sets one, or where only running the script would tell it. */
  readonly ceiling_ms: number | null;
  /** `script`, or the settings file that decides. Null where nothing does. */
  readonly set_by: string | null;
  /** What sets it outranks the project's settings, so a fix there cannot change it. */
  readonly overridden: boolean;
  /** The project's root. */
  readonly project: string;
  /** Where it starts. Null where only running the script would tell. */
  readonly folder: string | null;
  /** The settings file in which `--fix` would protect it. Null where it reads none that a fix may write. */
  readonly fix_in: string | null;
};

export type Audit = {
  readonly launchers: readonly Launcher[];
  readonly scripts: number;
  /** A script is protected if every launch in it is. */
  readonly protected_scripts: number;
  readonly problems: readonly FileProblem[];
};

export function audit(folders: readonly string[], environment: Environment): Audit {
  const [seen, problems]: [Set<string>, FileProblem[]] = [new Set(), []];
  const byScript = folders.flatMap((folder) =>
    findScripts(folder, seen, problems).map((script) =>
      launchersOf(script, rootOf(script.path, folder, environment), environment, problems),
    ),
  );
  return {
    launchers: byScript.flat().sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path) || a.line - b.line),
    scripts: byScript.length,
    protected_scripts: byScript.filter((launchers) => launchers.every((launcher) => launcher.protected)).length,
    problems,
  };
}

/** The home folder's `.claude` holds the user's settings, and makes no project of it. */
function rootOf(script: string, audited: string, { home }: Environment): string {
  for (let folder = dirname(script); folder !== dirname(folder); folder = dirname(folder)) {
    if (folder !== home && (isCheckout(folder) || existsSync(join(folder, ".claude")))) return folder;
  }
  const [child = "", ...below] = relative(audited, script).split(sep);
  return below.length > 0 && !child.startsWith(".") ? join(audited, child) : child ? audited : dirname(script);
}

function launchersOf(
  { path, launches }: Script,
  project: string,
  environment: Environment,
  problems: FileProblem[],
): Launcher[] {
  const judge = (launch: Launch): Launcher => {
    const folder = folderOf(launch, dirname(path), project, environment);
    const sources = launch.isElsewhere
      ? ["project"].filter((source) => launch.sources?.includes(source) ?? true)
      : launch.sources;
    const read = listSettingsPaths(folder, environment, sources);
    for (const problem of read.flatMap(ignoredCeiling))
      if (!problems.some((told) => told.path === problem.path)) problems.push(problem);
    const flagged = fromFlag(launch, [folder ?? project, dirname(path)]);
    const { path: setBy, value } = flagged ?? findCeilingSetting(read) ?? { path: "script", value: launch.value };
    const overridden = flagged !== undefined || setBy.endsWith("settings.local.json");
    const [ceiling_ms, shared] = [parseCeilingMs(value), projectSettingsPath(folder ?? project)];
    const isFixable = !overridden && folder !== environment.home && read.includes(shared);
    return {
      path,
      line: launch.line,
      protected: isProtective(ceiling_ms),
      ceiling_ms,
      set_by: value ? setBy : null,
      overridden,
      project,
      folder: folder ?? null,
      fix_in: isFixable ? shared : null,
    };
  };
  // A function that calls itself gives the same launch thousands of times, and judging one reads several files.
  const judged = new Map<string, Launcher>();
  const launchers = launches.map((launch) => {
    const key = JSON.stringify(launch);
    const launcher = judged.get(key) ?? judge(launch);
    judged.set(key, launcher);
    return launcher;
  });
  // A function that is called twice is one launcher, protected only if it is both times.
  launchers.sort((a, b) => Number(b.protected) - Number(a.protected));
  return [...new Map(launchers.map((launcher) => [launcher.line, launcher])).values()];
}

/** Undefined for a folder that is unknown, or is not on this disk. A script is taken to be started in its project's root. */
function folderOf(
  { folder = ".", isElsewhere }: Launch,
  scriptFolder: string,
  project: string,
  { home }: Environment,
): string | undefined {
  if (folder.includes(UNREADABLE) || (isElsewhere && folder.startsWith("~"))) return undefined;
  const path = folder
    .replace(SCRIPT_FOLDER, () => scriptFolder)
    .replace(ROOT, () => findEnclosingCheckout(scriptFolder) ?? project)
    .replace(/^~(?=\/|$)/, () => home);
  return [project, scriptFolder].map((start) => resolve(start, path)).find((found) => existsSync(found));
}

function ignoredCeiling(path: string): FileProblem[] {
  const json = readTextOrEmpty(path);
  const cause = json.includes(CEILING_VARIABLE) ? explainIgnoredSettings(json) : undefined;
  return cause ? [{ path, problem: `Claude Code ignores the whole file, and the ceiling in it, since ${cause}` }] : [];
}

function fromFlag({ settings }: Launch, folders: readonly string[]): { path: string; value: string } | undefined {
  if (settings === undefined) return undefined;
  const value = readCeilingFromJson(settings);
  return value === undefined
    ? findCeilingSetting(folders.map((folder) => resolve(folder, settings)))
    : { path: "script", value };
}

/** The settings of the folder that it starts in cover a launch in any language. */
export function planFix({ launchers }: Audit): ChangePlan {
  const plan = new ChangePlan();
  for (const path of new Set(launchers.flatMap((launcher) => (launcher.protected ? [] : (launcher.fix_in ?? []))))) {
    plan.edit(path, (before) => {
      const file = new JsonFile(before?.trim() ? before : NO_SETTINGS);
      requireLoadable(file);
      file.set(CEILING_SETTING, "0");
      return file.text;
    });
  }
  return plan;
}
