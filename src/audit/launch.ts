import { basename } from "node:path";

/** The ceiling variable as a process gets it: its text, or undefined if it is not set. */
export type CeilingValue = string | undefined;

/** Stands for a value that only running the script would tell. */
export const UNREADABLE = "\u0000";

/** A place where a script starts `claude -p`. */
export type Launch = {
  readonly line: number;
  readonly value: CeilingValue;
  /** What `--settings` was given: JSON, or a path. */
  readonly settings?: string;
  /** What `--setting-sources` was given. */
  readonly sources?: readonly string[];
  /** Where it starts: a path that may begin with a stand-in or `~`. By default, the project's root. */
  readonly folder?: string;
  /** It runs on another machine, or as another user, and so has only the settings that are committed. */
  readonly isElsewhere?: true;
};

/** Stand for the script's own folder, and for the root of its repository. */
export const SCRIPT_FOLDER = "\u0001";
export const ROOT = "\u0002";

/** The folder after a `cd`. */
export function resolveCd(folder: string | undefined, path: string): string {
  const isAnchored = /^(?:[/~]|\w:)/.test(path) || [SCRIPT_FOLDER, ROOT, UNREADABLE].includes(path.charAt(0));
  return isAnchored || folder === undefined ? path : `${folder}/${path}`;
}

/** `nem run` lifts the ceiling unless it is set. */
export function underNemRun(value: CeilingValue): string {
  return value || "0";
}

export function isNemRun([program = "", command]: readonly string[]): boolean {
  return /^nem(?:-timing|\.c?js|\.cmd)?(?:@.*)?$/.test(basename(program)) && command === "run";
}

export function isClaude(program: string): boolean {
  return /^(?:claude(?:\.exe|\.cmd)?|claude-code(?:@.*)?)$/i.test(basename(program.replaceAll("\\", "/")));
}

/** Subcommands start no agent, and some have a `-p` of their own. */
const SUBCOMMANDS = new Set(["mcp", "config", "plugin", "auth", "doctor", "update", "install", "setup-token"]);

export function hasPrintFlag(args: readonly string[]): boolean {
  return !SUBCOMMANDS.has(args[0] ?? "") && args.some((arg) => /^(?:--print|-[cd]?p[cd]?)$/.test(arg));
}

export function readSettingsFlags(args: readonly string[]): Pick<Launch, "settings" | "sources"> {
  const given = (flag: string): string | undefined => {
    const at = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
    return at < 0 ? undefined : args[at] === flag ? args[at + 1] : args[at]?.slice(flag.length + 1);
  };
  return { settings: given("--settings"), sources: given("--setting-sources")?.split(/\s*,\s*/) };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Keeps every offset and line where it was. */
export function blankOut(text: string): string {
  return text.replace(/[^\n]/g, " ");
}
