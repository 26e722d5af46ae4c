/** The only names that a command or a subagent can be stored under. No argument and no private name is among them. */

import { OTHER } from "../../core/causes/timings.js";

const setOf = (...lines: string[]): ReadonlySet<string> => new Set(lines.join(" ").split(" "));

const WITH_SUBCOMMANDS = setOf(
  "npm pnpm yarn bun deno cargo go make just mise task turbo nx mix swift dotnet mvn gradle gradlew rake zig flutter",
  "bazel composer bundle uv pip poetry git gh glab jj docker podman kubectl helm terraform brew apt-get playwright",
  "next vite prisma rails ruff biome nix mvnw",
);

const ALONE = setOf(
  "pytest unittest vitest jest mocha cypress rspec phpunit tox bats ctest tsc eslint prettier mypy pyright cmake",
  "golangci-lint gofmt shellcheck pre-commit xcodebuild gcc clang rustc javac node tsx python ruby php perl java bash",
  "sh curl wget ssh scp rsync aws gcloud az psql mysql sqlite3 ffmpeg sleep rg grep find fd ls tree cat sed awk head",
  "tail nl wc jq diff cp mv rm mkdir tar tmux claude codex gemini apply_patch msbuild",
);

const SUBCOMMANDS = setOf(
  "test nextest e2e coverage llvm-cov mutants xtask doc",
  "build check typecheck lint clippy vet fmt format compile verify generate bench dev start serve ci",
  "install add update sync tidy clean publish deploy migrate plan apply up down logs get wait commit push pull fetch",
  "clone diff status log show checkout switch rebase merge stash branch worktree grep create view list checks watch api",
);

/** These are followed by a second word: `npm run build`, `gh pr checks`. */
const GROUPS = setOf("run exec pr issue compose mod");

/** A script such as `test:unit` goes by its first part. */
export function commandName(step: string): string {
  const program = /^(?:python|pip)(?=[\d.]*(?:\s|$))|^[\w.-]*(?=[\s"')]|$)/.exec(step)?.[0] ?? "";
  if (!WITH_SUBCOMMANDS.has(program)) return ALONE.has(program) ? program : OTHER;
  const [first, second] = step.split(/[\s"')]+|:\S*/, 7).filter((word) => SUBCOMMANDS.has(word) || GROUPS.has(word));
  return [program, first, first && GROUPS.has(first) ? second : undefined].filter(Boolean).join(" ");
}

const SUBAGENTS = setOf("Explore Plan general-purpose general explore explorer worker code-reviewer claude-code-guide");

export function subagentName(type: string): string {
  return SUBAGENTS.has(type) ? type : OTHER;
}
