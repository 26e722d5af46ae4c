/**
 * Tells what a shell command is for. A command line is split into steps at `&&`, `||`, `;` and line ends, and each step
 * is judged by the program that it starts with. What a step is piped into is left out.
 */

import type { ToolActivity } from "../../core/events.js";
import { type Fields, text } from "../../core/fields.js";
import { commandName } from "./known-names.js";

type CommandPurpose = {
  readonly activity: ToolActivity;
  /** The first two words of the first step that does something, such as `cargo test`. Only their hash is stored. */
  readonly program: string;
  /** The known name of the step that is likely to take the time. */
  readonly name: string;
  readonly sleepS: number | undefined;
};

export function classifyCommand(command: string): CommandPurpose {
  const steps = splitSteps(command);
  const ranks = steps.map(rankStep);
  const bestRank = Math.min(...ranks);
  const firstWorkingStep = steps.find((step) => step !== "" && !PREPARATION.test(step)) ?? "";
  const sleepDigits = SLEEP.exec(command)?.[1];
  return {
    activity: ACTIVITY_PATTERNS[bestRank]?.[0] ?? "other",
    program: firstWorkingStep.split(/\s+/, 2).join(" "),
    name: commandName(findSlowStep(steps, ranks, bestRank)),
    sleepS: sleepDigits === undefined ? undefined : Number(sleepDigits),
  };
}

/** The command line in the input of any agent's shell tool. Of `["bash", "-lc", "make"]` it is `make`. */
export function readCommandLine(input: Fields): string {
  const command = input.command ?? input.cmd ?? input.CommandLine;
  if (typeof command === "string") return command;
  if (Array.isArray(input.commands)) return input.commands.map(text).join(" && ");
  if (!Array.isArray(command)) return "";
  const words = command.map(text);
  const scriptFlagAt = findScriptFlag(words);
  return words.slice(scriptFlagAt + 1).join(" ");
}

/** The position of the flag after which a shell's arguments are its script, or -1. */
function findScriptFlag(words: readonly string[]): number {
  const isWindowsShell = /(?:^|[\\/])(?:powershell|pwsh|cmd)(?:\.exe)?$/i.test(words[0] ?? "");
  if (isWindowsShell) return words.findIndex((word) => /^(?:-c|-command|\/c)$/i.test(word));
  return /^-l?c$/.test(words[1] ?? "") ? 1 : -1;
}

/** A step that only prepares for the next. */
const PREPARATION = /^(?:cd|export|source|set|echo|#)\s/;
const SLEEP = /\bsleep (?:-s(?:econds)? )?(\d{1,5})\b/i;

/** A task runner and up to four arguments, before the name of its task. */
const RUNNER = String.raw`(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mise|task|turbo|nx|mix|swift|dotnet|mvnw?|gradlew?|rake|zig|flutter|bazel|composer|hk)\b(?: +[^\s]+){0,4}? +[\w:-]*?`;

/**
 * The pattern for each activity's steps, in order of precedence: a line that tests and then commits counts as a commit.
 * A step's rank is the index of its pattern in this list. No pattern may have a capturing group, since `ANY_ACTIVITY`
 * identifies a pattern by its group number.
 */
const ACTIVITY_PATTERNS: readonly (readonly [ToolActivity, RegExp])[] = [
  ["push", /^(?:git(?: -C \S+)? push|gh pr (?:create|merge|edit|comment|review|ready)|glab mr)\b/],
  ["commit", /^(?:git(?: -C \S+)?|jj) commit\b/],
  ["wait", /^(?:gh (?:run watch|pr checks)|kubectl wait)\b/],
  [
    "test",
    new RegExp(
      String.raw`^(?:${RUNNER}(?:test|nextest|e2e|spec)|(?:pytest|unittest|vitest|jest|mocha|playwright|cypress|rspec|phpunit|tox|bats|ctest|node --test)\b|[\w-]*test[\w-]*\.sh)`,
    ),
  ],
  [
    "build",
    new RegExp(
      String.raw`^(?:${RUNNER}(?:build|check|lint|clippy|vet|fmt|format|compile|verify)|(?:make|cmake|tsc|eslint|biome|prettier|ruff|mypy|pyright|golangci-lint|gofmt|shellcheck|pre-commit|prek|xcodebuild|msbuild|docker build)\b)`,
    ),
  ],
  ["wait", /^sleep\b/],
  ["edit", /^(?:apply_patch\b|sed -i|perl -\w*i|cat +>|tee\b|(?:mv|cp|rm|mkdir|touch|patch)\s)/],
  ["diff", /^(?:git(?: -C \S+)? (?:diff|status|add)|gh pr (?:view|diff))\b/],
  ["search", /^(?:rg|grep|ag|find|fd|ls|tree|git grep)\b/],
  ["read", /^(?:cat|sed|head|tail|nl|wc|jq|bat|git(?: -C \S+)? (?:log|show|blame)|gh (?:issue|api|run view))\b/],
];

/** All the activities' patterns as one, with a group for each, so that a step is matched only once. */
const ANY_ACTIVITY = new RegExp(ACTIVITY_PATTERNS.map(([, pattern]) => `(${pattern.source})`).join("|"));

/** The rank of a step that matches no pattern. */
const UNKNOWN_RANK = ACTIVITY_PATTERNS.length;
/** Edits, diffs, searches and reads have this rank or a later one, and are assumed to be quick. */
const FIRST_QUICK_RANK = ACTIVITY_PATTERNS.findIndex(([activity]) => activity === "edit");

function rankStep(step: string): number {
  const match = ANY_ACTIVITY.exec(step);
  if (!match) return UNKNOWN_RANK;
  // Group 1 is the pattern of rank 0, and the group that matched holds the whole match.
  return match.indexOf(match[0], 1) - 1;
}

/** A shell built-in or keyword, punctuation, or an empty step. None takes time, so none is taken for the slow step. */
const STARTS_NO_PROGRAM = /^(?:(?:cd|export|source|set|echo|printf|for|done|fi|else|true|pwd|exit)\b|[^\w.]|$)/;

/**
 * The step that is likely to take the time. That is the best-ranked slow step, such as a push, a test or a build.
 * Failing that, it is the first unknown program, and failing that, the best-ranked quick step.
 */
function findSlowStep(steps: readonly string[], ranks: readonly number[], bestRank: number): string {
  if (bestRank >= FIRST_QUICK_RANK) {
    const unknown = steps.find((step, index) => ranks[index] === UNKNOWN_RANK && !STARTS_NO_PROGRAM.test(step));
    if (unknown !== undefined) return unknown;
  }
  return steps[ranks.indexOf(bestRank)] ?? "";
}

/** A keyword, or a program that only starts another. */
const WRAPPER = String.raw`(?:do|then|if|while|until|time|env|sudo|rtk|proxy|npx|bunx|uvx|xargs|timeout \S+|(?:uv|poetry|pipenv) run|(?:pnpm|npm|bundle) exec|mise (?:x|exec) --|python3?(?: -3[\d.]*)? -m)\s+`;

/** What may come before the program that does the work: brackets, variables, wrappers and the program's folder. */
const PROGRAM_PREFIX = new RegExp(String.raw`^(?:[\s("']+|\w+=\S*\s+|${WRAPPER}|\S*\/(?=[\w.-]+(?:\s|$)))+`);

const MOST_PREFIX_ROUNDS = 5;

/** The steps of a command line up to any here-document, each cut so that it starts with its program. */
function splitSteps(command: string): string[] {
  const hereDocumentAt = command.search(/<<-?\s*['"]?\w/);
  const beforeHereDocument = hereDocumentAt < 0 ? command : command.slice(0, hereDocumentAt);
  return beforeHereDocument.split(/&&|\|\||[;\n]/).map(startAtProgram);
}

/**
 * Strips what comes before a step's program. This takes several rounds, since respelling can reveal another prefix, as
 * in `cmd /c npx.cmd vitest`.
 */
export function startAtProgram(step: string): string {
  let shortened = step.trimStart();
  for (let round = 0; round < MOST_PREFIX_ROUNDS && !BARE_PROGRAM.test(shortened); round++) {
    const before = shortened;
    shortened = respellProgram(shortened).replace(PROGRAM_PREFIX, "");
    if (shortened === before) break;
  }
  return shortened;
}

/** A Windows shell that is only there to start the real command. */
const WINDOWS_WRAPPER =
  /^(?:cmd(?: \/[dsq])* \/c|(?:powershell|pwsh)(?: -\w+(?: (?:bypass|remotesigned|unrestricted))?)*? -c(?:ommand)?)\s+/i;

/** The first word, or a quoted path with spaces, after PowerShell's call operator if there is one. */
const WRITTEN_PROGRAM =
  /^[\s(]*(?:&\s*)?(?:["']((?:[a-z]:|[./$%])[^"'\n]*\.(?:exe|cmd|bat))["']|["']?([^\s"']+)(?:["'](?=\s))?)/i;
const WINDOWS_EXTENSION = /\.(?:exe|cmd|bat|ps1)$/;

/** The commands of PowerShell and cmd, by the program that does their job on Unix. */
const WINDOWS_EQUIVALENTS: Readonly<Record<string, string>> = {
  cat: "get-content gc",
  cd: "set-location push-location pop-location pushd popd",
  cp: "copy-item copy xcopy robocopy",
  curl: "invoke-webrequest invoke-restmethod iwr irm",
  echo: "write-host write-output",
  grep: "select-string sls findstr",
  ls: "get-childitem gci dir test-path",
  mv: "move-item rename-item move",
  pwd: "get-location",
  python: "py",
  rm: "remove-item del rmdir",
  sleep: "start-sleep",
  tee: "set-content add-content",
  touch: "new-item",
};

const UNIX_NAMES = new Map<string, string>();
for (const [unixName, windowsNames] of Object.entries(WINDOWS_EQUIVALENTS)) {
  for (const windowsName of windowsNames.split(" ")) UNIX_NAMES.set(windowsName, unixName);
}

/**
 * The start of a step that has nothing to strip or respell: a plain word in lower case that is neither a wrapper nor a
 * Windows command. Nearly every step is such, and the test saves a first import about 2% of its CPU time.
 */
const BARE_PROGRAM = new RegExp(
  String.raw`^(?!${WRAPPER}|(?:cmd|powershell|pwsh|${[...UNIX_NAMES.keys()].join("|")})(?:\s|$))(?:[a-z0-9_-]+(?:\s|$)|$)`,
);

/**
 * Spells a step's program as on Unix, so that one set of patterns and names serves every system: in lower case, with no
 * backslashed folder, no extension and no Windows shell before it.
 */
function respellProgram(step: string): string {
  const [written = "", quotedPath, word] = WRITTEN_PROGRAM.exec(step) ?? [];
  const path = quotedPath ?? word;
  // An assignment to a variable is no program.
  if (path === undefined || path.includes("=")) return step;
  const fileName = path.split(quotedPath ? /[\\/]/ : "\\").at(-1) ?? "";
  const program = fileName.toLowerCase().replace(WINDOWS_EXTENSION, "");
  const respelled = (UNIX_NAMES.get(program) ?? program) + step.slice(written.length);
  return respelled.replace(WINDOWS_WRAPPER, "");
}
