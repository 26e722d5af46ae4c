import { type Fields, fields, list, text } from "../../core/fields.js";
import { quoteForShell } from "../../core/printable.js";
import { isLasting, isSameFile } from "../../platform/files/lasting-paths.js";
import { windowsWord } from "./shell-words.js";

/** How an agent starts this very nem. Paths are absolute, since an agent's PATH is often not the shell's. */
export type Launcher = Programs & {
  /** Set where the user has set it, so that hooks write to the store that reports read. */
  readonly nemHome: string | undefined;
  readonly isWindows: boolean;
};

export type Programs = { readonly node: string; readonly program: string };

export type Subcommand = "hook" | "statusline";

/** `wrapped` is a command line of the user's, for nem to run. */
export function buildShellCommand(launcher: Launcher, subcommand: Subcommand, wrapped?: string): string {
  const { node, program, nemHome, isWindows } = launcher;
  if (!isWindows) {
    const words = [node, program, subcommand, ...(wrapped === undefined ? [] : ["--wrap", wrapped])];
    return `${nemHome ? `NEM_HOME=${quoteForShell(nemHome)} ` : ""}${words.map(quoteForShell).join(" ")}`;
  }
  const words = [node, ...listNodeArguments(launcher, subcommand)].map((word) => word.replaceAll("\\", "/"));
  // Windows PowerShell drops an argument's double quotes, and Git Bash rewrites what looks like a path.
  const wrap = wrapped === undefined ? [] : [`--wrap-encoded=${Buffer.from(wrapped).toString("base64url")}`];
  return [...words.map(windowsWord), ...wrap].join(" ");
}

/** Some agents take a hook that fails for a veto. This one succeeds even when nem is gone. On Windows it is PowerShell. */
export function buildHarmlessHook(launcher: Launcher, source: string): string {
  const command = `${buildShellCommand(launcher, "hook")} --source ${source}`;
  return launcher.isWindows ? `& ${command} 2>$null; exit 0` : `${command} 2>/dev/null; exit 0`;
}

/** Node's arguments, where no variable can be set. */
export function listNodeArguments({ program, nemHome }: Launcher, subcommand: Subcommand): string[] {
  return [program, subcommand, ...(nemHome ? ["--nem-home", nemHome] : [])];
}

export function isNode(word: string): boolean {
  return /node[^\\/]*$/i.test(word);
}

export function isNemScript(word: unknown): word is string {
  return typeof word === "string" && /[\\/]nem\.cjs$/.test(word);
}

/** Keeps the installed path to this Node if it will last, so that what setup writes does not vary with the PATH. */
export function withInstalledNode(launcher: Launcher, installed: Programs | undefined): Launcher {
  return installed && isLasting(installed.node) && isSameFile(installed.node, launcher.node)
    ? { ...launcher, node: installed.node }
    : launcher;
}

/** Whether an MCP server's entry starts nem in the way that setup writes it, and not through a program of the user's. */
export function startsNemDirectly(server: unknown): boolean {
  const { command, args } = fields(server);
  const script = list(args).find((word) => !text(word).startsWith("-"));
  return isNode(text(command)) && isNemScript(script);
}

/** The keys of the entry that setup decides. Arguments and variables that were added to them are kept. */
export function buildServerKeys({ node, program, nemHome }: Launcher, server: unknown): Fields {
  const { args, env } = fields(server);
  const { NEM_HOME: oldHome, ...others } = fields(env);
  const hasOnlyOldHome = oldHome !== undefined && Object.keys(others).length === 0;
  return {
    command: node,
    args: startsNemDirectly(server) ? list(args).map((word) => (isNemScript(word) ? program : word)) : [program, "mcp"],
    env: nemHome ? { ...fields(env), NEM_HOME: nemHome } : env && !hasOnlyOldHome ? others : undefined,
  };
}
