import { existsSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Environment } from "../platform/environment.js";
import { Plan } from "../platform/file-changes.js";
import type { Problem } from "../platform/find-files.js";
import { isCheckout } from "../platform/git.js";
import { JsonFile } from "../platform/json-file.js";
import {
  CEILING_SETTING,
  ceilingInJson,
  ceilingMsOf,
  ceilingSetIn,
  localSettingsPath,
  projectSettingsPath,
  settingsPaths,
} from "../sources/claude-code/wait-ceiling.js";
import type { Launch } from "./launch.js";
import { type Script, scriptsIn } from "./scripts.js";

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
};

export type Audit = {
  readonly launchers: readonly Launcher[];
  readonly scripts: number;
  /** A script is protected if every launch in it is. */
  readonly protected_scripts: number;
  readonly problems: readonly Problem[];
};

export function audit(folders: readonly string[], environment: Environment): Audit {
  const [seen, problems]: [Set<string>, Problem[]] = [new Set(), []];
  const byScript = folders.flatMap((folder) =>
    scriptsIn(folder, seen, problems).map((script) =>
      launchersOf(script, rootOf(script.path, folder, environment), environment),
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

function launchersOf({ path, isWorkflow, launches }: Script, project: string, environment: Environment): Launcher[] {
  const fromFiles = ceilingSetIn(settingsPaths(project, isWorkflow ? null : environment));
  const launchers = launches.map((launch): Launcher => {
    const own = { path: "script", value: launch.value };
    const flagged = fromFlag(launch, [dirname(path), project]);
    const { path: setBy, value } = flagged ?? fromFiles ?? own;
    const overridden = flagged !== undefined || setBy === localSettingsPath(project);
    const ceiling_ms = ceilingMsOf(value);
    return {
      path,
      line: launch.line,
      protected: ceiling_ms === 0,
      ceiling_ms,
      set_by: value ? setBy : null,
      overridden,
      project,
    };
  });
  // A function that is called twice is one launcher, protected only if it is both times.
  launchers.sort((a, b) => Number(b.protected) - Number(a.protected));
  return [...new Map(launchers.map((launcher) => [launcher.line, launcher])).values()];
}

function fromFlag({ settings }: Launch, folders: readonly string[]): { path: string; value: string } | undefined {
  if (settings === undefined) return undefined;
  const value = ceilingInJson(settings);
  return value === undefined
    ? ceilingSetIn(folders.map((folder) => resolve(folder, settings)))
    : { path: "script", value };
}

/** A project's settings cover its scripts in any language. */
export function planFix({ launchers }: Audit): Plan {
  const plan = new Plan();
  for (const project of new Set(launchers.filter((launcher) => !launcher.protected).map(({ project }) => project))) {
    plan.edit(projectSettingsPath(project), (before) => {
      if (ceilingMsOf(ceilingInJson(before ?? "")) === 0) return before;
      const file = new JsonFile(before?.trim() ? before : "{}\n");
      file.set(CEILING_SETTING, "0");
      return file.text;
    });
  }
  return plan;
}
