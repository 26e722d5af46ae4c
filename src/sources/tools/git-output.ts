/** Finds the commits and pull requests that a shell command made, in its output. */

import type { CommitOrPullRequest } from "../../core/events.js";
import type { Fields } from "../../core/fields.js";
import { amount, name } from "../../core/fields.js";
import type { Memory } from "../reading/reading.js";
import { readCommandLine } from "./shell.js";

const MAY_MAKE = /commit|cherry-pick|revert|--continue|r create/;
const COMMITS = /\b(?:git|gt)\b[^\n;&|]*? (?:commit|cherry-pick|revert|--continue)(?![\w-])/i;
/** An agent that tests a git tool commits to repositories that it then throws away. */
const THROWAWAY = /(?:mktemp|\/tmp\/)[\s\S]*?\bgit (?:-C \S+ )?init\b/;
/** `git commit -q` prints nothing, so agents ask for the newest commit after it. */
const NEWEST = /^git(?:\.exe)? log (?:--oneline -(?:n ?)?\d+|-(?:n ?)?\d+ --oneline)\s*(?:$|[&|;\n])/;
const OPENS_PR = /\b(?:gh|glab)(?:\.exe)?["']? [pm]r create\b/i;
const HEAD = /\s(?:--head|-H|--source-branch)[ =]["']?(?:[\w-]+:)?([\w./-]{1,200})(?=["'\s]|$)/;
const PUSHED = /\bgit(?:\.exe)? push(?: -[\w-]+)* [\w-]+ (?!HEAD\b)(\w[\w./-]{0,200})(?=\s|$)/;

/** git's own line, `[main (root-commit) 1a2b3c4] Subject`, or the `ok 1a2b3c4` that the proxy rtk makes of it. */
const COMMIT_LINE = /^(?:\[(?:(\S+)(?: \([^)\n]*\))?|[^\]\n]{1,60}) ([\da-f]{7,64})\] |ok ([\da-f]{7,64})\r?$)/gm;
const LOG_LINE = /^([\da-f]{7,64}) \S/m;
const PR_LINE = /^\s*https?:\/\/\S+\/(?:pull|merge_requests)\/(\d{1,9})\s*$/gm;

/**
 * What to look for in a command's output, as words that are safe to remember. Output alone proves nothing, since any
 * file can quote a commit.
 */
export function detectGitIntent(input: Fields): string | undefined {
  const command = readCommandLine(input);
  if (!MAY_MAKE.test(command)) return undefined;
  const commitAt = THROWAWAY.test(command) ? -1 : command.search(COMMITS);
  const logAt = command.search(/git(?:\.exe)? log/);
  const isLogged =
    logAt > commitAt && command.slice(0, logAt).trimEnd().endsWith("&&") && NEWEST.test(command.slice(logAt));
  const opensAt = command.search(OPENS_PR);
  const head = opensAt < 0 ? undefined : (HEAD.exec(command.slice(opensAt)) ?? PUSHED.exec(command))?.[1];
  const words = [commitAt >= 0 && "commit", commitAt >= 0 && isLogged && "log", opensAt >= 0 && `pr:${head ?? ""}`];
  return name(words.filter(Boolean).join(" "));
}

export function findCommitsAndPrs(output: string, sought: string | undefined): CommitOrPullRequest[] {
  const words = sought?.split(" ") ?? [];
  const commits = [...(words.includes("commit") ? output.matchAll(COMMIT_LINE) : [])].map(
    ([, branch, sha, short]): CommitOrPullRequest => ({
      kind: "commit",
      sha: sha ?? short ?? "",
      branch: name(branch),
    }),
  );
  const logged = commits.length === 0 && words.includes("log") ? LOG_LINE.exec(output)?.[1] : undefined;
  if (logged && !/nothing to commit|nothing added to commit|no changes added/.test(output))
    commits.push({ kind: "commit", sha: logged });
  const opens = words.find((word) => word.startsWith("pr:"));
  const numbers = [...(opens ? output.matchAll(PR_LINE) : [])].map(([, number]) => Number(number));
  const branch = numbers.length === 1 ? name(opens?.slice("pr:".length)) : undefined;
  return [...commits, ...numbers.map((number): CommitOrPullRequest => ({ kind: "pr", number, opened: true, branch }))];
}

/** For a format in which the output comes in a later record. While `memory.seeking` is set, it must be read whole. */
export function seek(memory: Memory, call: string | number, sought: string | undefined): void {
  if (sought === undefined || memory[`sought ${call}`]) return;
  memory[`sought ${call}`] = sought;
  memory.seeking = (amount(memory.seeking) ?? 0) + 1;
}

/** What was sought of this call, which has now ended. */
export function stopSeeking(memory: Memory, call: string | number): string | undefined {
  const sought = memory.seeking ? name(memory[`sought ${call}`]) : undefined;
  if (sought === undefined) return undefined;
  delete memory[`sought ${call}`];
  memory.seeking = Number(memory.seeking) - 1;
  return sought;
}
