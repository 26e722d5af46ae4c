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

const STRING = String.raw`@"[\s\S]*?\n"@|@'[\s\S]*?\n'@|"(?:[^"\x60]|\x60[\s\S])*"|'[^']*'`;
const COMMENT_OR_STRING = new RegExp(String.raw`<#[\s\S]*?#>|#.*|${STRING}`, "g");
/** A statement ends at a line's end that is not escaped, at a pipe and at a brace. */
const STATEMENT = new RegExp(String.raw`(?:${STRING}|\x60\n|@\([^)]*\)|\$\{[^}]*\}|[^\n;|{}])+`, "g");
const WORD = new RegExp(String.raw`${STRING}|=|[^\s,()@&=\x60]+`, "g");

const SETS = new RegExp(
  String.raw`^\s*(?:\$\{?env:${CEILING_VARIABLE}\}?\s*=|Set-Item\s.*env:\\?${CEILING_VARIABLE}["']?\s+(?:-Value)?|\[(?:System\.)?Environment\]::SetEnvironmentVariable\(\s*["']${CEILING_VARIABLE}["']\s*,)\s*["']?([^\s"',)]*)["']?\s*(?:,.*Process.*|\))?\s*$`,
  "i",
);
const UNSETS = new RegExp(String.raw`^\s*Remove-Item\s.*env:\\?${CEILING_VARIABLE}`, "i");

export function findPowerShellLaunches(script: string, inherited?: CeilingValue): Launch[] {
  const code = script.replace(COMMENT_OR_STRING, (found) => (/^<?#/.test(found) ? blankOut(found) : found));
  const variables = new Map<string, string[]>();
  const launches: Launch[] = [];
  const inFunctions: Launch[] = [];
  let value = inherited;
  let folder: string | undefined;
  for (const { 0: statement, index } of code.matchAll(STATEMENT)) {
    const words = [...statement.matchAll(WORD)].flatMap(
      ([word]) => variables.get(word.replace(/^\$?/, "$").toLowerCase()) ?? word.replace(/^["']|["']$/g, ""),
    );
    const set = SETS.exec(statement)?.[1];
    const [, assigned, literal] = /^\s*(\$\w+)\s*=\s*(["'@\d])?/.exec(statement) ?? [];
    if (set !== undefined) value = set.startsWith("$") ? (variables.get(set.toLowerCase())?.[0] ?? UNREADABLE) : set;
    else if (UNSETS.test(statement)) value = undefined;
    else if (/^(?:cd|Set-Location|Push-Location)$/i.test(words[0] ?? "")) folder = resolveCd(folder, pathIn(words));
    else if (assigned && literal) variables.set(assigned.toLowerCase(), words.slice(words.indexOf("=") + 1));
    else {
      const command = assigned ? words.slice(words.indexOf("=") + 1) : words;
      const isWrapped = /^(?:Start-Process|npx|cmd)$/i.test(command[0] ?? "") || isNemRun(command);
      const at = isWrapped ? command.findIndex(isClaude) : isClaude(command[0] ?? "") ? 0 : -1;
      const args = command.slice(at + 1).flatMap((arg) => (isWrapped ? arg.split(" ") : arg));
      const launch = {
        line: lineAt(code, index),
        value: isNemRun(command) ? underNemRun(value) : value,
        folder,
        ...readSettingsFlags(args),
      };
      if (at >= 0 && hasPrintFlag(args)) (isInFunction(code, index) ? inFunctions : launches).push(launch);
    }
  }
  // A function runs when it is called, which is taken to be after the script's settings.
  return [...launches, ...inFunctions.map((launch) => ({ ...launch, value: launch.value ?? value }))];
}

function isInFunction(code: string, offset: number): boolean {
  const above = code.slice(0, offset);
  return above.search(/^function\s(?![\s\S]*^\})/im) >= 0;
}

function pathIn([, ...args]: readonly string[]): string {
  const [path = "~", ...more] = args.filter((arg) => !arg.startsWith("-"));
  return more.length > 0
    ? UNREADABLE
    : path
        .replace(/^\$PSScriptRoot/i, SCRIPT_FOLDER)
        .replace(/\$.*/, UNREADABLE)
        .replaceAll("\\", "/");
}
