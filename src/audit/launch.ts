/** What a launch of headless Claude Code is, and how the reader of each language recognises one. */

import { basename } from "node:path";

/** The text of the ceiling's environment variable as a process gets it, or undefined if the variable is not set. */
export type CeilingValue = string | undefined;

// Placeholders within a value or a path. Each is a control character, which no real script's text holds.
/** The placeholder for text that cannot be known without running the script. */
export const UNREADABLE = "\u0000";
/** The placeholder for the folder that contains the script. */
export const SCRIPT_FOLDER = "\u0001";
/** The placeholder for the root of the script's repository. */
export const REPOSITORY_ROOT = "\u0002";
export const PLACEHOLDERS = [UNREADABLE, SCRIPT_FOLDER, REPOSITORY_ROOT];

/** A place where a script starts `claude -p`. */
export type Launch = {
  readonly line: number;
  /** The ceiling in the environment that the script gives the launch. */
  readonly value: CeilingValue;
  /** What `--settings` was given: JSON, or a path. */
  readonly settings?: string;
  /** What `--setting-sources` was given. */
  readonly sources?: readonly string[];
  /** The working folder, which may begin with a placeholder or `~`. By default, the project's root. */
  readonly folder?: string;
  /** The launch runs on another machine, or as another user, and so has only the settings that are committed. */
  readonly isElsewhere?: true;
};

/** The working folder after `cd path` in `folder`. */
export function resolveCd(folder: string | undefined, path: string): string {
  const isAbsolute = /^(?:[/~]|\w:)/.test(path) || PLACEHOLDERS.includes(path.charAt(0));
  return isAbsolute || folder === undefined ? path : `${folder}/${path}`;
}

/** The ceiling that a command gets under `nem run`, which sets it to 0, for no limit, unless it is already set. */
export function underNemRun(value: CeilingValue): string {
  return value || "0";
}

export function isNemRun([program = "", command]: readonly string[]): boolean {
  return /^nem(?:-timing|\.c?js|\.cmd)?(?:@.*)?$/.test(basename(program)) && command === "run";
}

/** Whether a word names Claude Code's program, or its npm package. */
export function isClaude(program: string): boolean {
  return /^(?:claude(?:\.exe|\.cmd)?|claude-code(?:@.*)?)$/i.test(basename(program.replaceAll("\\", "/")));
}

/** Claude Code's subcommands start no agent, and some have a `-p` of their own. */
const SUBCOMMANDS = new Set(["mcp", "config", "plugin", "auth", "doctor", "update", "install", "setup-token"]);

/** Whether these arguments make Claude Code run headless. `-p` may be joined with `-c` and `-d`. */
export function hasPrintFlag(args: readonly string[]): boolean {
  return !SUBCOMMANDS.has(args[0] ?? "") && args.some((arg) => /^(?:--print|-[cd]?p[cd]?)$/.test(arg));
}

export function readSettingsFlags(args: readonly string[]): Pick<Launch, "settings" | "sources"> {
  return { settings: readFlag(args, "--settings"), sources: readFlag(args, "--setting-sources")?.split(/\s*,\s*/) };
}

/** The value of the last `--flag value` or `--flag=value`. */
function readFlag(args: readonly string[], flag: string): string | undefined {
  const index = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  if (index < 0) return undefined;
  return args[index] === flag ? args[index + 1] : args[index]?.slice(flag.length + 1);
}

/** The number, from 1, of the line that an offset lies in. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Replaces text with spaces, so that every later offset and line stays where it was. */
export function blankOut(text: string): string {
  return text.replace(/[^\n]/g, " ");
}
