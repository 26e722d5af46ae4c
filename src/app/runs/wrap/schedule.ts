/** `nem run --print-schedule`: works out what a scheduler needs to start a job, and a watcher for missed runs. */

import { basename, delimiter, isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { hashRef } from "../../../core/hash.js";
import { UNPRINTABLE } from "../../../core/printable.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../core/time/durations.js";
import { UsageError } from "../../../platform/errors.js";
import { findReleaseFolder, isInPackageCache, isSameFile } from "../../../platform/files/lasting-paths.js";
import { findProgram, isProgram, selectLastingFolders, splitSearchPath } from "../../../platform/files/search-path.js";
import { PLACE_VARIABLES } from "../../../sources/hooks.js";
import type { Host } from "../../host.js";
import { RequirementWatch } from "./requirement.js";
import { readWrapOptions, requireProgram, WRAP, type WrapValues } from "./wrap.js";

/** A command that a scheduler starts every day, at each of the minutes in each of the hours. */
export type ScheduledCommand = {
  /** A name that is safe in a file's name. */
  readonly id: string;
  readonly hours: readonly number[];
  readonly minutes: readonly number[];
  /** Undefined if any folder will do. */
  readonly cwd: string | undefined;
  readonly variables: Readonly<Record<string, string>>;
  /** The program, to be looked up in the PATH of `variables`, and its arguments. */
  readonly words: readonly string[];
};

export type SchedulePlan = {
  readonly job: ScheduledCommand;
  readonly watcher: ScheduledCommand;
  /** The folders that the commands need, and that an upgrade or a cleared cache may remove. */
  readonly fragileFolders: readonly string[];
  /** The names of the agents' credentials that are set here, and are not passed on. */
  readonly withheldVariables: readonly string[];
};

const DEFAULTS = { name: "nightly", every: "24h", at: "02:00" };
const WATCH_EVERY_MS = 5 * MINUTE_MS;
/** Besides the command and nem: what `--must` needs, and the agents that a script is likely to start. */
const USUAL_PROGRAMS = ["git", "claude", "codex"];
const CREDENTIAL = /^(?:ANTHROPIC|CLAUDE_CODE|OPENAI|CODEX)_\w*(?:API_KEY|AUTH_TOKEN)$/;

export async function planSchedule(
  host: Host,
  values: WrapValues & { readonly at?: string },
  command: readonly string[],
): Promise<SchedulePlan> {
  if (process.platform === "win32") {
    throw new UsageError(
      "Windows has no cron, systemd or launchd. In Task Scheduler, add one task for this command without " +
        "--print-schedule and --at, and one that runs `nem watch --once --notify` every 5 minutes.",
    );
  }
  const program = requireProgram(command);
  const flags = { ...values, name: values.name ?? DEFAULTS.name, every: values.every ?? DEFAULTS.every };
  const times = listStartTimes(readTimeOfDayMs(values.at ?? DEFAULTS.at), readWrapOptions(flags).everyMs);
  // A job that could never start is refused now, and not at night.
  if (values.must) await RequirementWatch.start(host, values.must, []);

  const { folders, nem, programWord, script } = locatePrograms(host, program);
  const variables = { PATH: folders.join(delimiter), ...selectPlaceVariables(host) };
  const words = [...nem, "run", ...listFlagWords(flags), "--", programWord, ...command.slice(1)];
  refuseUnprintable([host.cwd, ...Object.values(variables), ...words.map((word) => word.replace(/[\n\t]/g, " "))]);

  const needed = nem.includes(script) ? [...folders, script] : folders;
  const fragile = needed.map((path) => (isInPackageCache(path) ? path : findReleaseFolder(path)));
  return {
    job: { id: makeJobId(host.cwd, flags.name), ...times, cwd: host.cwd, variables, words },
    watcher: {
      id: "nem-watch",
      ...listStartTimes(0, WATCH_EVERY_MS),
      cwd: undefined,
      variables,
      words: [...nem, "watch", "--once", "--notify"],
    },
    fragileFolders: [...new Set(fragile)].filter((folder) => folder !== undefined),
    withheldVariables: Object.keys(host.variables).filter((name) => CREDENTIAL.test(name) && host.variables[name]),
  };
}

/** A unit's name must be ASCII. Other letters are left out, and a hash stands for them, so that two jobs stay apart. */
function makeJobId(cwd: string, name: string): string {
  const fullName = `nem-job-${basename(cwd)}-${name}`;
  const hash = /\P{ASCII}/u.test(fullName) ? hashRef(fullName).toString(16) : "";
  return `${fullName}-${hash}`.replace(/[^A-Za-z\d]+/g, "-").replace(/-$/, "");
}

function readTimeOfDayMs(typed: string): number {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(typed);
  if (!match) throw new UsageError(`--at (${typed}) is not a time of day like 02:00 or 23:30`);
  return Number(match[1]) * HOUR_MS + Number(match[2]) * MINUTE_MS;
}

/** The times of day that are a whole number of periods from `atMs`. */
function listStartTimes(atMs: number, everyMs: number | null): Pick<ScheduledCommand, "hours" | "minutes"> {
  if (everyMs === null || !isSchedulable(everyMs)) {
    throw new UsageError(
      "--print-schedule needs an --every that divides a day or an hour, like 24h, 6h or 30m. " +
        "For another period, print the lines for 24h, and edit both their days and their --every.",
    );
  }
  const startsMs = Array.from({ length: DAY_MS / everyMs }, (_, index) => (atMs % everyMs) + index * everyMs);
  return {
    hours: [...new Set(startsMs.map((startMs) => Math.floor(startMs / HOUR_MS)))],
    minutes: [...new Set(startsMs.map((startMs) => (startMs % HOUR_MS) / MINUTE_MS))],
  };
}

/** Whether a period is whole hours that divide a day, or whole minutes that divide an hour. */
function isSchedulable(everyMs: number): boolean {
  return everyMs % HOUR_MS === 0 ? DAY_MS % everyMs === 0 : everyMs % MINUTE_MS === 0 && HOUR_MS % everyMs === 0;
}

type Programs = {
  /** The scheduler's PATH. */
  readonly folders: readonly string[];
  /** The path of this nem's script, and the words that start it. */
  readonly script: string;
  readonly nem: readonly string[];
  readonly programWord: string;
};

/** A program is named by its path only where the new PATH would not find it, or would find another of that name. */
function locatePrograms({ variables, cwd, programUrl }: Host, program: string): Programs {
  const shellFolders = splitSearchPath(variables.PATH ?? "", cwd);
  const isPath = program.includes("/");
  const programPath = isPath ? resolve(cwd, program) : findProgram(program, shellFolders);
  if (!programPath || !isProgram(programPath)) {
    throw new UsageError(`${program} is not a program that can be started from here. Install it, or give its path.`);
  }
  const names = ["nem", ...(isPath ? [] : [program]), ...USUAL_PROGRAMS];
  const folders = selectLastingFolders(process.execPath, names, shellFolders);
  const leadsTo = (name: string, path: string): boolean => isSameFile(findProgram(name, folders) ?? "", path);
  const script = fileURLToPath(new URL("nem.cjs", programUrl));
  const node = leadsTo("node", process.execPath) ? "node" : process.execPath;
  return {
    folders,
    script,
    nem: node === "node" && leadsTo("nem", script) ? ["nem"] : [node, script],
    programWord: isPath || leadsTo(program, programPath) ? program : programPath,
  };
}

/** The variables that say where nem's and the agents' files are. No other is passed on, so no key can be. */
function selectPlaceVariables({ variables, cwd }: Host): Record<string, string> {
  const selected: Record<string, string> = {};
  for (const name of ["NEM_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", ...PLACE_VARIABLES]) {
    const value = variables[name];
    if (!value) continue;
    // The watcher starts in another folder, so a relative folder is made absolute.
    const isRelativeFolder = /_(?:HOME|DIR)$/.test(name) && !isAbsolute(value) && !value.startsWith("~");
    selected[name] = isRelativeFolder ? resolve(cwd, value) : value;
  }
  return selected;
}

function listFlagWords(flags: WrapValues): string[] {
  const typed = new Map(Object.entries(flags));
  return Object.keys(WRAP.options).flatMap((name) => {
    const value = typed.get(name);
    if (value === undefined) return [];
    return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
  });
}

function refuseUnprintable(texts: readonly string[]): void {
  const unprintable = texts.find((text) => text.search(UNPRINTABLE) >= 0);
  if (unprintable === undefined) return;
  throw new UsageError(
    `a schedule cannot hold the control character in ${JSON.stringify(unprintable)}. Put the command in a script.`,
  );
}
