/**
 * Finds the commits and pull requests that a shell command made. Output alone proves nothing, since any printed file
 * can quote a commit. So the output is searched only if the command line shows an intent to commit or to open a pull
 * request.
 */

import type { CommitOrPullRequest } from "../../core/events.js";
import { type Fields, name } from "../../core/fields.js";
import { readCommandLine } from "./shell.js";

/** What a command sets out to do with git. It holds no part of the command but a branch, and so is safe to save. */
export type GitIntent = {
  readonly commits: boolean;
  /** The command prints the newest commit after it has committed. Agents do so since `git commit -q` prints nothing. */
  readonly logsCommit: boolean;
  readonly opensPr: boolean;
  /** The branch of the pull request, if the command names it. */
  readonly prBranch: string | undefined;
};

/** A quick test that rules out nearly every command. `r create` covers both `pr create` and `mr create`. */
const MAY_COMMIT_OR_OPEN_PR = /commit|cherry-pick|revert|--continue|r create/;
const COMMIT_COMMAND = /\b(?:git|gt)\b[^\n;&|]*? (?:commit|cherry-pick|revert|--continue)(?![\w-])/i;
/**
 * Matches a command that creates a temporary repository, as an agent does to test a git tool. Commits there do not
 * count.
 */
const THROWAWAY_REPOSITORY = /(?:mktemp|\/tmp\/)[\s\S]*?\bgit (?:-C \S+ )?init\b/;
const LOG_NEWEST_COMMAND = /^git(?:\.exe)? log (?:--oneline -(?:n ?)?\d+|-(?:n ?)?\d+ --oneline)\s*(?:$|[&|;\n])/;
const PR_COMMAND = /\b(?:gh|glab)(?:\.exe)?["']? [pm]r create\b/i;
const PR_BRANCH_FLAG = /\s(?:--head|-H|--source-branch)[ =]["']?(?:[\w-]+:)?([\w./-]{1,200})(?=["'\s]|$)/;
const PUSHED_BRANCH = /\bgit(?:\.exe)? push(?: -[\w-]+)* [\w-]+ (?!HEAD\b)(\w[\w./-]{0,200})(?=\s|$)/;

/** Detects the git intent in a tool's input. Undefined if the command neither commits nor opens a pull request. */
export function detectGitIntent(input: Fields): GitIntent | undefined {
  const command = readCommandLine(input);
  if (!MAY_COMMIT_OR_OPEN_PR.test(command)) return undefined;
  const commitAt = THROWAWAY_REPOSITORY.test(command) ? -1 : command.search(COMMIT_COMMAND);
  const prAt = command.search(PR_COMMAND);
  const commits = commitAt >= 0;
  const opensPr = prAt >= 0;
  if (!commits && !opensPr) return undefined;
  return {
    commits,
    logsCommit: commits && logsNewestCommit(command, commitAt),
    opensPr,
    prBranch: opensPr ? findPrBranch(command, prAt) : undefined,
  };
}

/** Whether `&& git log --oneline -1` follows the commit, and so runs only if the commit succeeded. */
function logsNewestCommit(command: string, commitAt: number): boolean {
  const logAt = command.search(/git(?:\.exe)? log/);
  if (logAt <= commitAt) return false;
  return command.slice(0, logAt).trimEnd().endsWith("&&") && LOG_NEWEST_COMMAND.test(command.slice(logAt));
}

function findPrBranch(command: string, prAt: number): string | undefined {
  const match = PR_BRANCH_FLAG.exec(command.slice(prAt)) ?? PUSHED_BRANCH.exec(command);
  return match?.[1];
}

/** The intent of several commands whose output comes together. */
export function mergeGitIntents(intents: readonly GitIntent[]): GitIntent | undefined {
  if (intents.length === 0) return undefined;
  const firstPr = intents.find(({ opensPr }) => opensPr);
  return {
    commits: intents.some(({ commits }) => commits),
    logsCommit: intents.some(({ logsCommit }) => logsCommit),
    opensPr: firstPr !== undefined,
    prBranch: firstPr?.prBranch,
  };
}

/**
 * Matches git's own line, `[main (root-commit) 1a2b3c4] Subject`, or `ok 1a2b3c4`, to which the command proxy rtk
 * shortens that line.
 */
const COMMIT_LINE = /^(?:\[(?:(\S+)(?: \([^)\n]*\))?|[^\]\n]{1,60}) ([\da-f]{7,64})\] |ok ([\da-f]{7,64})\r?$)/gm;
const LOG_LINE = /^([\da-f]{7,64}) \S/m;
const NOTHING_COMMITTED = /nothing to commit|nothing added to commit|no changes added/;
const PR_LINE = /^\s*https?:\/\/\S+\/(?:pull|merge_requests)\/(\d{1,9})\s*$/gm;

/**
 * The commits and pull requests that a command's output reports. Only the kinds that `intent` expects are looked for.
 */
export function findCommitsAndPrs(output: string, intent: GitIntent | undefined): CommitOrPullRequest[] {
  if (!intent) return [];
  const commits = intent.commits ? findCommits(output, intent.logsCommit) : [];
  const pullRequests = intent.opensPr ? findPullRequests(output, intent.prBranch) : [];
  return [...commits, ...pullRequests];
}

function findCommits(output: string, logsCommit: boolean): CommitOrPullRequest[] {
  const commits: CommitOrPullRequest[] = [];
  for (const [, branch, gitSha, rtkSha] of output.matchAll(COMMIT_LINE)) {
    commits.push({ kind: "commit", sha: gitSha ?? rtkSha ?? "", branch: name(branch) });
  }
  if (commits.length > 0 || !logsCommit) return commits;
  const sha = LOG_LINE.exec(output)?.[1];
  return sha && !NOTHING_COMMITTED.test(output) ? [{ kind: "commit", sha }] : [];
}

function findPullRequests(output: string, namedBranch: string | undefined): CommitOrPullRequest[] {
  const numbers = [...output.matchAll(PR_LINE)].map(([, digits]) => Number(digits));
  // With several pull requests, nothing says which of them the named branch is for.
  const branch = numbers.length === 1 ? namedBranch : undefined;
  return numbers.map((number) => ({ kind: "pr", number, opened: true, branch }));
}

/** Keeps a call's intent, for a format in which the output comes in a later record. */
export function rememberGitIntent<Id>(intents: Map<Id, GitIntent>, call: Id, intent: GitIntent | undefined): void {
  if (intent && !intents.has(call)) intents.set(call, intent);
}

/** Removes and returns the intent of a call that has now ended. */
export function takeGitIntent<Id>(intents: Map<Id, GitIntent>, call: Id): GitIntent | undefined {
  const intent = intents.get(call);
  intents.delete(call);
  return intent;
}
