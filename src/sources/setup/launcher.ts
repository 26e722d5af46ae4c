/**
 * How an agent starts this installation of nem: as a command line, as a list of arguments, or as an MCP server's entry.
 */

import { type Fields, fields, list, text } from "../../core/fields.js";
import { quoteForShell } from "../../core/printable.js";
import { isLasting, isSameFile } from "../../platform/files/lasting-paths.js";
import { windowsWord } from "./shell-words.js";

/** The paths of Node and of `nem.cjs`. They are absolute, since an agent's PATH is often not the shell's. */
export type Programs = { readonly node: string; readonly program: string };

export type Launcher = Programs & {
  /** The user's `NEM_HOME`, if it is set. It is passed on, so that hooks write to the store that reports read. */
  readonly nemHome: string | undefined;
  readonly isWindows: boolean;
};

export type Subcommand = "hook" | "statusline";

/** `wrapped` is a command line of the user's, which nem is to run too. */
export function buildShellCommand(launcher: Launcher, subcommand: Subcommand, wrapped?: string): string {
  return launcher.isWindows
    ? buildWindowsCommand(launcher, subcommand, wrapped)
    : buildPosixCommand(launcher, subcommand, wrapped);
}

function buildPosixCommand({ node, program, nemHome }: Launcher, subcommand: Subcommand, wrapped?: string): string {
  const words = [node, program, subcommand];
  if (wrapped !== undefined) words.push("--wrap", wrapped);
  const command = words.map(quoteForShell).join(" ");
  return nemHome ? `NEM_HOME=${quoteForShell(nemHome)} ${command}` : command;
}

function buildWindowsCommand(launcher: Launcher, subcommand: Subcommand, wrapped?: string): string {
  const words = [launcher.node, ...listNodeArguments(launcher, subcommand)];
  const command = words.map((word) => windowsWord(word.replaceAll("\\", "/"))).join(" ");
  if (wrapped === undefined) return command;
  // The user's line is encoded: Windows PowerShell drops double quotes, and Git Bash rewrites what looks like a path.
  return `${command} --wrap-encoded=${Buffer.from(wrapped).toString("base64url")}`;
}

/** A hook command that exits with 0 even when nem is gone, for an agent that blocks the action if a hook fails. */
export function buildNeverFailingHook(launcher: Launcher, source: string): string {
  const command = `${buildShellCommand(launcher, "hook")} --source ${source}`;
  // Copilot CLI, Gemini CLI and Qwen Code, which use this command, run their hooks in PowerShell on Windows.
  return launcher.isWindows ? `& ${command} 2>$null; exit 0` : `${command} 2>/dev/null; exit 0`;
}

/** Node's arguments, for settings that cannot set an environment variable. `NEM_HOME` is passed as a flag instead. */
export function listNodeArguments({ program, nemHome }: Launcher, subcommand: Subcommand): string[] {
  return nemHome ? [program, subcommand, "--nem-home", nemHome] : [program, subcommand];
}

/**
 * Keeps the path to Node that the installed hooks already use, if that path is stable and leads to the same Node. What
 * setup writes then does not vary with the PATH.
 */
export function withInstalledNode(launcher: Launcher, installed: Programs | undefined): Launcher {
  if (!installed || !isLasting(installed.node) || !isSameFile(installed.node, launcher.node)) return launcher;
  return { ...launcher, node: installed.node };
}

export function isNode(word: string): boolean {
  return /node[^\\/]*$/i.test(word);
}

export function isNemScript(word: unknown): word is string {
  return typeof word === "string" && /[\\/]nem\.cjs$/.test(word);
}

/**
 * Whether an MCP server's entry starts nem in the way that setup writes it, and not through a program of the user's.
 */
export function startsNemDirectly(server: unknown): boolean {
  const { command, args } = fields(server);
  const script = list(args).find((word) => !text(word).startsWith("-"));
  return isNode(text(command)) && isNemScript(script);
}

/** The keys that setup sets in an MCP server's entry. Arguments and variables that the user has added are kept. */
export function buildServerKeys({ node, program, nemHome }: Launcher, server: unknown): Fields {
  const { args, env } = fields(server);
  const updatedArgs = list(args).map((word) => (isNemScript(word) ? program : word));
  return {
    command: node,
    args: startsNemDirectly(server) ? updatedArgs : [program, "mcp"],
    env: buildServerVariables(env, nemHome),
  };
}

/** Sets or removes `NEM_HOME` in an entry's `env`. Undefined if the entry is to have no `env`. */
function buildServerVariables(env: unknown, nemHome: string | undefined): Fields | undefined {
  if (nemHome) return { ...fields(env), NEM_HOME: nemHome };
  if (!env) return undefined;
  const { NEM_HOME: oldHome, ...others } = fields(env);
  const wasOnlyForHome = oldHome !== undefined && Object.keys(others).length === 0;
  return wasOnlyForHome ? undefined : others;
}
