/** What a chat's time produced: its commits, and the pull requests that they went into. */

import type { Chat } from "./chat.js";
import { groupBy } from "./collections.js";
import type { EventOf } from "./events.js";
import { MINUTE_MS } from "./time/durations.js";

export type Commit = { readonly sha: string; readonly branch: string | null; readonly atMs: number };

export type PullRequest = {
  readonly number: number;
  readonly branch: string | null;
  /** True if the chat opened the pull request, and false if the chat was only linked to it. */
  readonly opened: boolean;
  readonly atMs: number;
};

/** Git abbreviates a commit's hash to at least 7 digits, so hashes are compared by their first 7. */
export const SHORT_SHA_LENGTH = 7;

/** The commits and pull requests of a chat and its subagents, oldest first, each once. */
export function listCommitsAndPullRequests(chat: Chat): { commits: Commit[]; pullRequests: PullRequest[] } {
  const events = [chat.annotations, ...chat.subagents.values()]
    .flatMap((thread) => thread.filter((event) => (event.kind === "commit" || event.kind === "pr") && event.atMs > 0))
    .sort((a, b) => a.atMs - b.atMs);
  const commits = new Map<string, Commit>();
  const pullRequests = new Map<number, PullRequest>();
  /** The branch of the last commit that no new pull request has followed yet. */
  let pendingBranch: string | null = null;

  for (const event of events) {
    if (event.kind === "commit") {
      const shortSha = event.sha.slice(0, SHORT_SHA_LENGTH);
      if (commits.has(shortSha)) continue;
      pendingBranch = event.branch ?? findCheckedOutBranch(chat, event);
      commits.set(shortSha, { sha: event.sha, branch: pendingBranch, atMs: event.atMs });
    } else if (event.kind === "pr") {
      const { number, branch, opened = false, atMs } = event;
      const known = pullRequests.get(number);
      if (known) {
        pullRequests.set(number, { ...known, branch: branch ?? known.branch, opened: opened || known.opened });
        continue;
      }
      // A pull request that was only linked may be for a different branch from the one checked out. The checked-out
      // branch is therefore considered only if the chat opened the pull request, or if this is the chat's first one.
      const folderBranch = opened || pullRequests.size === 0 ? findCheckedOutBranch(chat, event) : null;
      const likelyBranch = isTrunk(pendingBranch) && !isTrunk(folderBranch) ? folderBranch : pendingBranch;
      pullRequests.set(number, { number, branch: branch ?? likelyBranch, opened, atMs });
      pendingBranch = null;
    }
  }
  return { commits: [...commits.values()], pullRequests: [...pullRequests.values()] };
}

/** The branch that the chat's folder was on at an event: by the event itself, or else by the last turn to name one. */
function findCheckedOutBranch({ turns }: Chat, { checkedOut, atMs }: EventOf<"commit" | "pr">): string | null {
  return (
    checkedOut ??
    turns.findLast(({ startedAtMs, opener }) => startedAtMs <= atMs && opener.branch)?.opener.branch ??
    null
  );
}

/** Whether a branch is unknown or carries all kinds of work, so that its name identifies no one piece of work. */
export function isTrunk(branch: string | null): boolean {
  return branch === null || /^(?:main|master|trunk|develop|dev|HEAD)$/.test(branch);
}

/** The branch to show. Git says `HEAD` where no branch is checked out, and so does Claude Code outside a repository. */
export function toRealBranch(branch: string | null): string | null {
  return branch === "HEAD" ? null : branch;
}

/** On the trunk, a commit and a pull request belong together only if they are this close in time. */
const TRUNK_MATCH_MS = 30 * MINUTE_MS;

/** Where and when a commit or a pull request was made. */
type Origin = {
  readonly chat: string;
  readonly project: string;
  readonly branch: string | null;
  readonly atMs: number;
};

/**
 * Makes a function that gives the number of a commit's pull request: the next one on the commit's branch or, if none
 * follows, the last. Pull requests that a chat opened outrank those that it was only linked to.
 */
export function createPullRequestFinder(all: readonly (PullRequest & Origin)[]): (commit: Origin) => number | null {
  const oldestFirst = all.toSorted((a, b) => a.atMs - b.atMs);
  const byBranch = groupBy(oldestFirst, branchKey);
  return (commit) => {
    let candidates: readonly PullRequest[] = byBranch.get(branchKey(commit)) ?? [];
    if (isTrunk(commit.branch)) {
      candidates = candidates.filter(({ atMs }) => Math.abs(atMs - commit.atMs) <= TRUNK_MATCH_MS);
    }
    if (candidates.some(({ opened }) => opened)) candidates = candidates.filter(({ opened }) => opened);
    const match = candidates.find(({ atMs }) => atMs >= commit.atMs) ?? candidates.at(-1);
    return match?.number ?? null;
  };
}

/**
 * The key by which commits are matched to pull requests. A feature branch is matched across all of a project's chats.
 * Pull requests seldom come from the trunk, so on the trunk they are matched only within one chat.
 */
function branchKey({ chat, project, branch }: Origin): string {
  return `${isTrunk(branch) ? chat : project}\n${branch}`;
}
