import { type Dirent, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { explainError } from "../platform/errors.js";
import type { FileProblem } from "../platform/files/find-files.js";
import { describeBytes } from "../platform/limits.js";
import { type Launch, ROOT, SCRIPT_FOLDER, UNREADABLE } from "./launch.js";
import { findPowerShellLaunches } from "./powershell.js";
import { findProgramLaunches } from "./program.js";
import { findMakefileLaunches, findPackageLaunches } from "./recipes.js";
import { findCronLaunches, findDockerfileLaunches, findSystemdLaunches } from "./services.js";
import { type Include, Shell } from "./shell.js";
import { findWorkflowLaunches } from "./workflow.js";

export type Script = { readonly path: string; readonly launches: readonly Launch[] };

type Reader = (text: string, include: Include) => Launch[];

const shell: Reader = (text, include) => new Shell(undefined, include).run(text).launches;
const python: Reader = (text, include) => findProgramLaunches(text, "python", include);
const javaScript: Reader = (text, include) => findProgramLaunches(text, "javascript", include);
const powerShell: Reader = (text) => findPowerShellLaunches(text);

/** By path, and for a file with no extension by its first line. */
const READERS: readonly (readonly [path: RegExp, Reader, shebang?: RegExp])[] = [
  [/\/(?:(?:gnu)?makefile(?:\.\w+)?|[^/]+\.mk)$/, findMakefileLaunches],
  [/\/package\.json$/, findPackageLaunches],
  [
    /\/(?:\.(?:github|gitea|forgejo|circleci|buildkite|gitlab|woodpecker)\/.*|[^/]*(?:-ci|pipelines?|travis|drone)|action)\.ya?ml$/,
    findWorkflowLaunches,
  ],
  [/\.service(?:\.in|\.d\/[^/]+\.conf)?$/, findSystemdLaunches],
  [/\/(?:crontab(?:\.(?!sh$|py$|md$)\w+)?|[^/]+\.cron(?:tab)?|(?:cron\.d|crontabs)\/[^/]+)$/, findCronLaunches],
  [/(?:\/|\.)(?:docker|container)file(?:\.(?!md$)[\w-]+)?$/, findDockerfileLaunches],
  [/\.psm?1$/, powerShell, /pwsh/],
  [/\.pyw?$/, python, /python|\buv\b/],
  [/\.[cm]?[jt]s$/, javaScript, /node|bun|deno|tsx|zx/],
  [/\.(?:(?:ba|z|k)?sh|command)$/, shell, /sh\b|^(?!#!)/],
];

const DEPENDENCIES =
  /^(?:\.git|node_modules|bower_components|vendor|third_party|\.?venv|site-packages|__pycache__|\.tox|\.yarn|\.pnpm-store|\.cache|\.next|target|Pods|\.?worktrees)$/;
const PROSE = /^(?:README|LICEN[CS]E|CHANGE(?:S|LOG)|NOTES?|TODO|INSTALL|NEWS|\..*history|\.\w*ignore)$/;

/** A script that people write is far smaller. What is larger is a bundle or data. */
const LARGEST_SCRIPT_BYTES = 2 ** 20;

const MINIFIED_FROM_CHARS = 10_000;

/** The scripts below a folder that launch headless Claude Code. `seen` keeps a linked one from counting twice. */
export function findScripts(path: string, seen: Set<string>, problems: FileProblem[], entry?: Dirent): Script[] {
  try {
    const isFolder = entry ? entry.isDirectory() : statSync(path).isDirectory();
    if (!isFolder) return scriptAt(path, seen, problems);
    const entries = readdirSync(path, { withFileTypes: true }).filter(
      (one) => !(one.isDirectory() && DEPENDENCIES.test(one.name)),
    );
    return entries.flatMap((one) => findScripts(join(path, one.name), seen, problems, one));
  } catch (error) {
    if (!entry?.isSymbolicLink()) problems.push({ path, problem: `cannot be read: ${explainError(error)}` });
    return [];
  }
}

function scriptAt(path: string, seen: Set<string>, problems: FileProblem[]): Script[] {
  const name = basename(path);
  const byPath = READERS.find(([pattern]) => pattern.test(path.replaceAll("\\", "/").toLowerCase()));
  if (!byPath && (name.slice(1).includes(".") || PROSE.test(name))) return [];
  const stats = statSync(path);
  if (byPath && stats.size > LARGEST_SCRIPT_BYTES && byPath[1] !== javaScript) {
    problems.push({ path, problem: `skipped: over the limit of ${describeBytes(LARGEST_SCRIPT_BYTES)} for a script` });
  }
  const text = textOf(path);
  if (!text || !/claude/i.test(text) || seen.has(realpathSync(path))) return [];
  seen.add(realpathSync(path));
  const [firstLine = ""] = text.split("\n", 1);
  const [, read] =
    byPath ??
    READERS.find(
      ([, reader, shebang]) => shebang?.test(firstLine) && (reader === shell || firstLine.startsWith("#!")),
    ) ??
    [];
  // What stands before a sourced file's name is usually the script's own folder.
  const include: Include = (written) => {
    const sourced = written.replaceAll(SCRIPT_FOLDER, UNREADABLE).replaceAll(ROOT, UNREADABLE);
    const relative =
      sourced
        .split(UNREADABLE)
        .at(-1)
        ?.replace(sourced.includes(UNREADABLE) ? /^\// : /^$/, "") ?? "";
    return [dirname(path), dirname(dirname(path))].map((folder) => textOf(resolve(folder, relative))).find(Boolean);
  };
  if (read === javaScript && text.split("\n").some((line) => line.length > MINIFIED_FROM_CHARS)) return [];
  const launches = read?.(text, include) ?? [];
  return launches.length > 0 ? [{ path, launches }] : [];
}

/** Undefined for what is no small text file. */
function textOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > LARGEST_SCRIPT_BYTES) return undefined;
  const bytes = readFileSync(path);
  return bytes.includes(0) ? undefined : new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}
