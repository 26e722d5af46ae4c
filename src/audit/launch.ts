import { basename } from "node:path";

/** The ceiling variable as a process gets it: its text, or undefined if it is not set. */
export type Value = string | undefined;

/** Stands for a value that only running the script would tell. */
export const UNREADABLE = "\u0000";

/** A place where a script starts `claude -p`. */
export type Launch = {
  readonly line: number;
  readonly value: Value;
  /** What `--settings` was given: JSON, or a path. */
  readonly settings?: string;
};

export function isClaude(program: string): boolean {
  return /^(?:claude(?:\.exe|\.cmd)?|claude-code(?:@.*)?)$/i.test(basename(program.replaceAll("\\", "/")));
}

/** Subcommands start no agent, and some have a `-p` of their own. */
const SUBCOMMANDS = new Set(["mcp", "config", "plugin", "auth", "doctor", "update", "install", "setup-token"]);

export function isHeadless(args: readonly string[]): boolean {
  return !SUBCOMMANDS.has(args[0] ?? "") && args.some((arg) => /^(?:--print|-[cd]?p[cd]?)$/.test(arg));
}

export function settingsIn(args: readonly string[]): string | undefined {
  const at = args.findLastIndex((arg) => /^--settings(?:=|$)/.test(arg));
  return at < 0 ? undefined : args[at]?.slice("--settings=".length) || args[at + 1];
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Keeps every offset and line where it was. */
export function blanked(text: string): string {
  return text.replace(/[^\n]/g, " ");
}
