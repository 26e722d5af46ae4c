import type { ToolActivity } from "../../core/events.js";
import { type Fields, list, text } from "../../core/fields.js";
import { commandName } from "./known-names.js";

/** What may stand before the program that does the work. */
const PREFIX =
  /^(?:[\s("']+|\w+=\S*\s+|(?:do|then|if|while|until|time|env|sudo|rtk|proxy|npx|bunx|uvx|xargs|timeout \S+|(?:uv|poetry|pipenv) run|(?:pnpm|npm|bundle) exec|mise (?:x|exec) --|python3?(?: -3[\d.]*)? -m)\s+|\S*\/(?=[\w.-]+(?:\s|$)))+/;

const MOST_WRAPPERS = 5;

const RUNNER = String.raw`(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mise|task|turbo|nx|mix|swift|dotnet|mvnw?|gradlew?|rake|zig|flutter|bazel|composer|hk)\b(?: +[^\s]+){0,4}? +[\w:-]*?`;

/** In order of precedence: a line that tests and then commits is about the commit. */
const PATTERNS: readonly (readonly [ToolActivity, RegExp])[] = [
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

/** The programs that a command line starts, each with its arguments. What they are piped into is left out. */
function stepsOf(command: string): string[] {
  const [beforeHereDocument = ""] = command.split(/<<-?\s*['"]?\w/, 1);
  return beforeHereDocument.split(/&&|\|\||[;\n]/).map(startAtProgram);
}

/** Respelling can bring another prefix to light, as in `cmd /c npx.cmd vitest`. */
function startAtProgram(step: string): string {
  let shortened = step;
  for (let round = 0; round < MOST_WRAPPERS; round++) {
    const before = shortened;
    shortened = respellProgram(shortened).replace(PREFIX, "");
    if (shortened === before) break;
  }
  return shortened;
}

/** All of them as one pattern, in which the first group that matches is a step's activity. */
const ANY_PATTERN = new RegExp(PATTERNS.map(([, pattern]) => `(${pattern.source})`).join("|"));

/** The patterns from this rank on are of commands that take no time. */
const FIRST_QUICK_RANK = PATTERNS.findIndex(([activity]) => activity === "edit") + 1;
const BUILT_IN = /^(?:(?:cd|export|source|set|echo|printf|for|done|fi|else|true|pwd|exit)\b|[^\w.]|$)/;

/** The step that is likely to take the time: a test or a build, then any unknown program, and last a quick one. */
function mainStep(steps: readonly string[], ranks: readonly number[]): string {
  const best = Math.min(...ranks);
  const unknown =
    best < FIRST_QUICK_RANK ? undefined : steps.find((step, at) => ranks[at] === Infinity && !BUILT_IN.test(step));
  return unknown ?? steps[ranks.indexOf(best)] ?? "";
}

/** `program` is the first two words of the first step that does something, such as `cargo test`. */
export function classifyCommand(command: string): {
  activity: ToolActivity;
  program: string;
  name: string;
  sleepS: number | undefined;
} {
  const steps = stepsOf(command);
  const ranks = steps.map((step) => ANY_PATTERN.exec(step)?.findLastIndex((group) => group !== undefined) ?? Infinity);
  const first = steps.find((step) => step && !/^(?:cd|export|source|set|echo|#)\s/.test(step)) ?? "";
  const sleep = /\bsleep (?:-s(?:econds)? )?(\d{1,5})\b/i.exec(command)?.[1];
  return {
    activity: PATTERNS[Math.min(...ranks) - 1]?.[0] ?? "other",
    program: first.split(/\s+/, 2).join(" "),
    name: commandName(mainStep(steps, ranks)),
    sleepS: sleep === undefined ? undefined : Number(sleep),
  };
}

/** From the input of any agent's shell tool. */
export function readCommandLine(input: Fields): string {
  const command = input.command ?? input.cmd ?? input.CommandLine;
  if (typeof command === "string") return command;
  if (Array.isArray(input.commands)) return input.commands.map(text).join(" && ");
  const words = list(command).map(text);
  const isWindowsShell = /(?:^|[\\/])(?:powershell|pwsh|cmd)(?:\.exe)?$/i.test(words[0] ?? "");
  const scriptAt = words.findIndex((word, at) =>
    isWindowsShell ? /^(?:-c|-command|\/c)$/i.test(word) : at === 1 && /^-l?c$/.test(word),
  );
  return (scriptAt > 0 ? words.slice(scriptAt + 1) : words).join(" ");
}

/** Respells a command from Windows as it is on other systems, so that one set of patterns and names serves all. */

/** A shell that is only there to start the real command. */
const WRAPPER =
  /^(?:cmd(?: \/[dsq])* \/c|(?:powershell|pwsh)(?: -\w+(?: (?:bypass|remotesigned|unrestricted))?)*? -c(?:ommand)?)\s+/i;

/** The first word, or a quoted path with spaces, after PowerShell's call operator if there is one. */
const PROGRAM =
  /^[\s(]*(?:&\s*)?(?:["']((?:[a-z]:|[./$%])[^"'\n]*\.(?:exe|cmd|bat))["']|["']?([^\s"']+)(?:["'](?=\s))?)/i;
const EXTENSION = /\.(?:exe|cmd|bat|ps1)$/;

/** The commands of PowerShell and cmd, by the program that does their job elsewhere. */
const EQUIVALENTS: Readonly<Record<string, string>> = {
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

const USUAL_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries(EQUIVALENTS).flatMap(([usual, names]) => names.split(" ").map((name) => [name, usual])),
);

/** Gives the step's program in lower case, with no backslashed folder and no extension. */
export function respellProgram(step: string): string {
  const [written = "", quotedPath, word] = PROGRAM.exec(step) ?? [];
  const path = quotedPath ?? word;
  // An assignment to a variable is no program.
  if (path === undefined || path.includes("=")) return step;
  const file = (path.split(quotedPath ? /[\\/]/ : "\\").at(-1) ?? "").toLowerCase().replace(EXTENSION, "");
  return `${USUAL_NAMES.get(file) ?? file}${step.slice(written.length)}`.replace(WRAPPER, "");
}
