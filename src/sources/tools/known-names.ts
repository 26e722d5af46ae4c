/**
 * The fixed lists of names under which a command or a subagent is stored, so that no argument or private name reaches
 * the store. A step is one command of a line that was split at `&&`, `;` and the like.
 */

import { OTHER } from "../../core/causes/timings.js";

function wordSet(...lines: string[]): ReadonlySet<string> {
  return new Set(lines.join(" ").split(" "));
}

const PROGRAMS_WITH_SUBCOMMANDS = wordSet(
  "npm pnpm yarn bun deno cargo go make just mise task turbo nx mix swift dotnet mvn gradle gradlew rake zig flutter",
  "bazel composer bundle uv pip poetry git gh glab jj docker podman kubectl helm terraform brew apt-get playwright",
  "next vite prisma rails ruff biome nix mvnw",
);

const PLAIN_PROGRAMS = wordSet(
  "pytest unittest vitest jest mocha cypress rspec phpunit tox bats ctest tsc eslint prettier mypy pyright cmake",
  "golangci-lint gofmt shellcheck pre-commit xcodebuild gcc clang rustc javac node tsx python ruby php perl java bash",
  "sh curl wget ssh scp rsync aws gcloud az psql mysql sqlite3 ffmpeg sleep rg grep find fd ls tree cat sed awk head",
  "tail nl wc jq diff cp mv rm mkdir tar tmux claude codex gemini apply_patch msbuild",
);

const SUBCOMMANDS = wordSet(
  "test nextest e2e coverage llvm-cov mutants xtask doc",
  "build check typecheck lint clippy vet fmt format compile verify generate bench dev start serve ci",
  "install add update sync tidy clean publish deploy migrate plan apply up down logs get wait commit push pull fetch",
  "clone diff status log show checkout switch rebase merge stash branch worktree grep create view list checks watch api",
);

/** Subcommands that are followed by a second word: `npm run build`, `gh pr checks`. */
const SUBCOMMAND_GROUPS = wordSet("run exec pr issue compose mod");

const SUBAGENTS = wordSet(
  "Explore Plan general-purpose general explore explorer worker code-reviewer claude-code-guide",
);

/** A step's first word, without the version of `python3.12` or `pip3`. */
const PROGRAM = /^(?:python|pip)(?=[\d.]*(?:\s|$))|^[\w.-]*(?=[\s"')]|$)/;
/** Splits a step into words, and drops what follows a colon, so that the script `test:unit` counts as `test`. */
const WORD_SEPARATOR = /[\s"')]+|:\S*/;
/** A subcommand is looked for in this many words at the start of a step. */
const SUBCOMMAND_WORDS = 7;

/** The name of one step of a command line, such as `pytest` or `npm run build`, or else `other`. */
export function commandName(step: string): string {
  const program = PROGRAM.exec(step)?.[0] ?? "";
  if (!PROGRAMS_WITH_SUBCOMMANDS.has(program)) return PLAIN_PROGRAMS.has(program) ? program : OTHER;
  const words = step.split(WORD_SEPARATOR, SUBCOMMAND_WORDS);
  const [first, second] = words.filter((word) => SUBCOMMANDS.has(word) || SUBCOMMAND_GROUPS.has(word));
  if (first === undefined) return program;
  if (second === undefined || !SUBCOMMAND_GROUPS.has(first)) return `${program} ${first}`;
  return `${program} ${first} ${second}`;
}

/** A subagent's type if it is a well-known one, or else `other`. */
export function subagentName(type: string): string {
  return SUBAGENTS.has(type) ? type : OTHER;
}
