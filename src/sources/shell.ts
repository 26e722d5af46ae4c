import type { Activity } from "../timing/events.js";

/** What may stand before the program that does the work. */
const PREFIX =
  /^(?:[\s("']+|\w+=\S*\s+|(?:do|then|if|while|until|time|env|sudo|rtk|proxy|npx|bunx|uvx|xargs|timeout \S+|(?:uv|poetry|pipenv) run|(?:pnpm|npm|bundle) exec|mise (?:x|exec) --|python3? -m)\s+|\S*\/(?=[\w.-]+(?:\s|$)))+/;

const RUNNER = String.raw`(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mise|task|turbo|nx|mix|swift|dotnet|mvn|gradlew?|rake|zig|flutter|bazel|composer|hk)\b(?: +[^\s]+){0,4}? +[\w:-]*?`;

/** In order of precedence: a line that tests and then commits is about the commit. */
const PATTERNS: readonly (readonly [Activity, RegExp])[] = [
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
      String.raw`^(?:${RUNNER}(?:build|check|lint|clippy|vet|fmt|format|compile|verify)|(?:make|cmake|tsc|eslint|biome|prettier|ruff|mypy|pyright|golangci-lint|gofmt|shellcheck|pre-commit|prek|xcodebuild|docker build)\b)`,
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
  return beforeHereDocument.split(/&&|\|\||[;\n]/).map((step) => step.replace(PREFIX, ""));
}

export function shellActivity(command: string): Activity {
  const steps = stepsOf(command);
  return PATTERNS.find(([, pattern]) => steps.some((step) => pattern.test(step)))?.[0] ?? "other";
}

/** The first two words of the first step that does something, such as `cargo test`. */
export function shellProgram(command: string): string {
  const step = stepsOf(command).find((candidate) => candidate && !/^(?:cd|export|source|set|echo|#)\s/.test(candidate));
  return (step ?? "").split(/\s+/, 2).join(" ");
}

export function sleepSeconds(command: string): number | undefined {
  const seconds = /\bsleep (\d{1,5})\b/.exec(command)?.[1];
  return seconds === undefined ? undefined : Number(seconds);
}
