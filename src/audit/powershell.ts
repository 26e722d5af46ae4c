/** Finds the launches in a PowerShell script, which it reads statement by statement with regular expressions. */

import { CEILING_VARIABLE } from "../sources/claude-code/wait-ceiling.js";
import {
  blankOut,
  type CeilingValue,
  hasPrintFlag,
  isClaude,
  isNemRun,
  type Launch,
  lineAt,
  readSettingsFlags,
  resolveCd,
  SCRIPT_FOLDER,
  UNREADABLE,
  underNemRun,
} from "./launch.js";

/** A here-string or a quoted string. `\x60` is the backtick, PowerShell's escape character. */
const STRING = String.raw`@"[\s\S]*?\n"@|@'[\s\S]*?\n'@|"(?:[^"\x60]|\x60[\s\S])*"|'[^']*'`;
const COMMENT_OR_STRING = new RegExp(String.raw`<#[\s\S]*?#>|#.*|${STRING}`, "g");
/** A statement ends at a line break that is not escaped, and at a semicolon, a pipe or a brace. */
const STATEMENT = new RegExp(String.raw`(?:${STRING}|\x60\n|@\([^)]*\)|\$\{[^}]*\}|[^\n;|{}])+`, "g");
const WORD = new RegExp(String.raw`${STRING}|=|[^\s,()@&=\x60]+`, "g");

/** `$env:NAME = value`, `Set-Item env:NAME value`, or `SetEnvironmentVariable("NAME", value)` for this process. */
const SETS_CEILING = new RegExp(
  String.raw`^\s*(?:\$\{?env:${CEILING_VARIABLE}\}?\s*=|Set-Item\s.*env:\\?${CEILING_VARIABLE}["']?\s+(?:-Value)?|\[(?:System\.)?Environment\]::SetEnvironmentVariable\(\s*["']${CEILING_VARIABLE}["']\s*,)\s*["']?([^\s"',)]*)["']?\s*(?:,.*Process.*|\))?\s*$`,
  "i",
);
const UNSETS_CEILING = new RegExp(String.raw`^\s*Remove-Item\s.*env:\\?${CEILING_VARIABLE}`, "i");
/** `$name = …`. The group `literal` is set if a string, an array or a number follows, and not a command. */
const ASSIGNMENT = /^\s*(?<variable>\$\w+)\s*=\s*(?<literal>["'@\d])?/;

/** The words of each variable that holds a literal, by its name in lower case and with its `$`. */
type Variables = Map<string, string[]>;

export function findPowerShellLaunches(script: string, inheritedCeiling?: CeilingValue): Launch[] {
  const code = script.replace(COMMENT_OR_STRING, (token) => (/^<?#/.test(token) ? blankOut(token) : token));
  const variables: Variables = new Map();
  const topLevelLaunches: Launch[] = [];
  const functionLaunches: Launch[] = [];
  let ceiling = inheritedCeiling;
  let folder: string | undefined;

  for (const match of code.matchAll(STATEMENT)) {
    const [statement] = match;
    const words = splitIntoWords(statement, variables);
    const newCeiling = SETS_CEILING.exec(statement)?.[1];
    const { variable, literal } = ASSIGNMENT.exec(statement)?.groups ?? {};
    const rightSide = variable ? words.slice(words.indexOf("=") + 1) : words;

    if (newCeiling !== undefined) {
      ceiling = newCeiling.startsWith("$") ? (variables.get(newCeiling.toLowerCase())?.[0] ?? UNREADABLE) : newCeiling;
    } else if (UNSETS_CEILING.test(statement)) {
      ceiling = undefined;
    } else if (/^(?:cd|Set-Location|Push-Location)$/i.test(words[0] ?? "")) {
      folder = resolveCd(folder, readPath(words.slice(1)));
    } else if (variable && literal) {
      variables.set(variable.toLowerCase(), rightSide);
    } else {
      const args = findClaudeArguments(rightSide);
      if (!args || !hasPrintFlag(args)) continue;
      const value = isNemRun(rightSide) ? underNemRun(ceiling) : ceiling;
      const launches = isInFunction(code, match.index) ? functionLaunches : topLevelLaunches;
      launches.push({ line: lineAt(code, match.index), value, folder, ...readSettingsFlags(args) });
    }
  }
  // A function runs when it is called, which is taken to be after the script has set the ceiling.
  return [...topLevelLaunches, ...functionLaunches.map((launch) => ({ ...launch, value: launch.value ?? ceiling }))];
}

/**
 * Takes the quotes off each string, and replaces a known variable, as `$name` or a splatted `@name`, with its words.
 */
function splitIntoWords(statement: string, variables: Variables): string[] {
  return [...statement.matchAll(WORD)].flatMap(([word]) => {
    const variableName = word.replace(/^\$?/, "$").toLowerCase();
    return variables.get(variableName) ?? [word.replace(/^["']|["']$/g, "")];
  });
}

/**
 * The arguments that a command passes to Claude Code. Undefined if it does not start Claude Code, either directly or
 * through a wrapper.
 */
function findClaudeArguments(command: readonly string[]): string[] | undefined {
  const program = command[0] ?? "";
  const isWrapper = /^(?:Start-Process|npx|cmd)$/i.test(program) || isNemRun(command);
  if (!isWrapper) return isClaude(program) ? command.slice(1) : undefined;
  const claudeIndex = command.findIndex(isClaude);
  if (claudeIndex < 0) return undefined;
  // A wrapper may take several arguments in one string, as with `-ArgumentList "-p fix"`.
  return command.slice(claudeIndex + 1).flatMap((arg) => arg.split(" "));
}

/** Whether a `function` begins above the offset, with no closing brace at the left margin in between. */
function isInFunction(code: string, offset: number): boolean {
  return /^function\s(?![\s\S]*^\})/im.test(code.slice(0, offset));
}

/** The folder that the arguments of a `cd` name. More than one word is an expression, such as `Join-Path`. */
function readPath(args: readonly string[]): string {
  const [path = "~", ...more] = args.filter((arg) => !arg.startsWith("-"));
  if (more.length > 0) return UNREADABLE;
  return path
    .replace(/^\$PSScriptRoot/i, SCRIPT_FOLDER)
    .replace(/\$.*/, UNREADABLE)
    .replaceAll("\\", "/");
}
