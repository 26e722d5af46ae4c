/** Walks a folder, and gives each file that may launch Claude Code to the reader for its language. */

import { type Dirent, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { explainError } from "../platform/errors.js";
import { type Launch, PLACEHOLDERS } from "./launch.js";
import { findPowerShellLaunches } from "./powershell.js";
import { findProgramLaunches } from "./program.js";
import { findMakefileLaunches, findPackageLaunches } from "./recipes.js";
import { findCronLaunches, findDockerfileLaunches, findSystemdLaunches } from "./services.js";
import { type Include, Shell } from "./shell.js";
import { findWorkflowLaunches } from "./workflow.js";

export type Script = { readonly path: string; readonly launches: readonly Launch[] };

/** A file that the audit could not take into account. `cause` is an error's message. */
export type AuditProblem =
  | { readonly type: "unreadable"; readonly path: string; readonly cause: string }
  | { readonly type: "too-large"; readonly path: string; readonly limitBytes: number }
  | { readonly type: "ignored-settings"; readonly path: string; readonly cause: string };

type Language = {
  /** Matches the file's path, in lower case and with forward slashes. */
  readonly path: RegExp;
  /** Matches the `#!` line of a file with no extension. */
  readonly shebang?: RegExp;
  findLaunches(text: string, include: Include): Launch[];
};

const JAVASCRIPT: Language = {
  path: /\.[cm]?[jt]s$/,
  shebang: /node|bun|deno|tsx|zx/,
  findLaunches: (text, include) => findProgramLaunches(text, "javascript", include),
};

const SHELL: Language = {
  path: /\.(?:(?:ba|z|k)?sh|command)$/,
  shebang: /sh\b/,
  findLaunches: (text, include) => new Shell(undefined, include).run(text).launches,
};

/** A file is read as the first of these languages that matches it. */
const LANGUAGES: readonly Language[] = [
  { path: /\/(?:(?:gnu)?makefile(?:\.\w+)?|[^/]+\.mk)$/, findLaunches: findMakefileLaunches },
  { path: /\/package\.json$/, findLaunches: findPackageLaunches },
  {
    path: /\/(?:\.(?:github|gitea|forgejo|circleci|buildkite|gitlab|woodpecker)\/.*|[^/]*(?:-ci|pipelines?|travis|drone)|action)\.ya?ml$/,
    findLaunches: findWorkflowLaunches,
  },
  { path: /\.service(?:\.in|\.d\/[^/]+\.conf)?$/, findLaunches: findSystemdLaunches },
  {
    path: /\/(?:crontab(?:\.(?!sh$|py$|md$)\w+)?|[^/]+\.cron(?:tab)?|(?:cron\.d|crontabs)\/[^/]+)$/,
    findLaunches: findCronLaunches,
  },
  { path: /(?:\/|\.)(?:docker|container)file(?:\.(?!md$)[\w-]+)?$/, findLaunches: findDockerfileLaunches },
  { path: /\.psm?1$/, shebang: /pwsh/, findLaunches: (text) => findPowerShellLaunches(text) },
  {
    path: /\.pyw?$/,
    shebang: /python|\buv\b/,
    findLaunches: (text, include) => findProgramLaunches(text, "python", include),
  },
  JAVASCRIPT,
  SHELL,
];

/** Folders of other people's code, of build output, and of further copies of the project. */
const SKIPPED_FOLDERS =
  /^(?:\.git|node_modules|bower_components|vendor|third_party|\.?venv|site-packages|__pycache__|\.tox|\.yarn|\.pnpm-store|\.cache|\.next|target|Pods|\.?worktrees)$/;
/** Files with no extension that may quote a command, but are never run. */
const NOT_SCRIPTS = /^(?:README|LICEN[CS]E|CHANGE(?:S|LOG)|NOTES?|TODO|INSTALL|NEWS|\..*history|\.\w*ignore)$/;

/** A script that people write is far smaller than this. A larger file is a bundle, or data. */
const LARGEST_SCRIPT_BYTES = 2 ** 20;

/** A JavaScript file with a line longer than this is taken for minified build output, and is skipped. */
const LONGEST_SOURCE_LINE = 10_000;

/**
 * Finds the scripts at or below a path that launch headless Claude Code. `seenPaths` keeps a script from counting twice
 * when a link leads to it. `entry` is the path's directory entry, and is omitted for the path that the user named.
 */
export function findScripts(path: string, seenPaths: Set<string>, problems: AuditProblem[], entry?: Dirent): Script[] {
  try {
    const isFolder = (entry ?? statSync(path)).isDirectory();
    if (!isFolder) {
      const launches = findLaunchesInFile(path, seenPaths, problems);
      return launches.length > 0 ? [{ path, launches }] : [];
    }
    return readdirSync(path, { withFileTypes: true })
      .filter((child) => !(child.isDirectory() && SKIPPED_FOLDERS.test(child.name)))
      .flatMap((child) => findScripts(join(path, child.name), seenPaths, problems, child));
  } catch (error) {
    // A dangling link is not a script, so it is not reported as a problem.
    if (!entry?.isSymbolicLink()) problems.push({ type: "unreadable", path, cause: explainError(error) });
    return [];
  }
}

function findLaunchesInFile(path: string, seenPaths: Set<string>, problems: AuditProblem[]): Launch[] {
  const name = basename(path);
  const normalisedPath = path.replaceAll("\\", "/").toLowerCase();
  const languageByPath = LANGUAGES.find((language) => language.path.test(normalisedPath));
  const hasExtension = name.slice(1).includes(".");
  if (!languageByPath && (hasExtension || NOT_SCRIPTS.test(name))) return [];

  // Large JavaScript bundles are common, so they are skipped without reporting a problem.
  const isTooLarge = statSync(path).size > LARGEST_SCRIPT_BYTES;
  if (isTooLarge && languageByPath && languageByPath !== JAVASCRIPT) {
    problems.push({ type: "too-large", path, limitBytes: LARGEST_SCRIPT_BYTES });
  }
  const text = readSmallText(path);
  if (!text || !/claude/i.test(text)) return [];
  const realPath = realpathSync(path);
  if (seenPaths.has(realPath)) return [];
  seenPaths.add(realPath);

  const language = languageByPath ?? detectLanguage(text);
  if (!language) return [];
  if (language === JAVASCRIPT && text.split("\n").some((line) => line.length > LONGEST_SOURCE_LINE)) return [];
  return language.findLaunches(text, (sourcedPath) => readSourcedFile(sourcedPath, path));
}

/**
 * The language of a file with no extension, from its `#!` line. A file without that line counts as shell, since a shell
 * would run it.
 */
function detectLanguage(text: string): Language | undefined {
  const [firstLine = ""] = text.split("\n", 1);
  if (!firstLine.startsWith("#!")) return SHELL;
  return LANGUAGES.find(({ shebang }) => shebang?.test(firstLine));
}

/**
 * Reads a file that a script sources, looking in the script's folder and then in its parent. A variable at the start of
 * the sourced path usually means one of those two folders, so it is dropped.
 */
function readSourcedFile(sourcedPath: string, scriptPath: string): string | undefined {
  const lastPlaceholder = Math.max(...PLACEHOLDERS.map((placeholder) => sourcedPath.lastIndexOf(placeholder)));
  const knownPart = lastPlaceholder < 0 ? sourcedPath : sourcedPath.slice(lastPlaceholder + 1).replace(/^\//, "");
  const scriptFolder = dirname(scriptPath);
  const texts = [scriptFolder, dirname(scriptFolder)].map((folder) => readSmallText(resolve(folder, knownPart)));
  return texts.find(Boolean);
}

/** The text with Unix line ends. Undefined for anything but a text file within the size limit. */
function readSmallText(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > LARGEST_SCRIPT_BYTES) return undefined;
  const bytes = readFileSync(path);
  return bytes.includes(0) ? undefined : new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}
