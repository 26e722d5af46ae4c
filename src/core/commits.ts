/** What a chat's time produced: its commits, and the pull requests that they went into. */

import type { Chat } from "./chat.js";
import { groupBy } from "./collections.js";
import type { EventOf } from "./events.js";
import { MINUTE_MS } from "./time/durations.js";

export type Commit = { readonly sha: string; readonly branch: string | null; readonly atMs: number };

/** A chat opened it, or else was only linked to it. */
export type PullRequest = {
  readonly number: number;
  readonly branch: string | null;
  readonly opened: boolean;
  readonly atMs: number;
};

/** Every spelling of a hash has at least this much of it. */
export const SHORT_SHA_LENGTH = 7;

/** Of the chat and its subagents, oldest first, each once. */
export function listCommitsAndPullRequests(chat: Chat): { commits: Commit[]; pullRequests: PullRequest[] } {
  const events = [chat.annotations, ...chat.subagents.values()]
    .flatMap((thread) => thread.filter((event) => (event.kind === "commit" || event.kind === "pr") && event.atMs > 0))
    .sort((a, b) => a.atMs - b.atMs);
  const folderBranch = ({ checkedOut, atMs }: EventOf<"commit" | "pr">): string | null =>
    checkedOut ??
    chat.turns.findLast(({ startedAtMs, opener }) => startedAtMs <= atMs && opener.branch)?.opener.branch ??
    null;
  const commits = new Map<string, Commit>();
  const pullRequests = new Map<number, PullRequest>();
  /** The last commit that no pull request has followed yet. */
  let latest: Commit | undefined;
  const open = (event: EventOf<"pr">): void => {
    const { number, branch, opened, atMs } = event;
    const known = pullRequests.get(number);
    // A link that follows no new commit is to some other work, unless it is the chat's first.
    const hints = [latest?.branch ?? null, opened || pullRequests.size === 0 ? folderBranch(event) : null];
    const likely = hints.find((hint) => !isTrunk(hint)) ?? latest?.branch ?? null;
    pullRequests.set(number, {
      number,
      branch: branch ?? (known ? known.branch : likely),
      opened: Boolean(opened || known?.opened),
      atMs: known?.atMs ?? atMs,
    });
    if (!known) latest = undefined;
  };
  for (const event of events) {
    if (event.kind === "pr") open(event);
    if (event.kind !== "commit" || commits.has(event.sha.slice(0, SHORT_SHA_LENGTH))) continue;
    latest = { sha: event.sha, branch: event.branch ?? folderBranch(event), atMs: event.atMs };
    commits.set(event.sha.slice(0, SHORT_SHA_LENGTH), latest);
  }
  return { commits: [...commits.values()], pullRequests: [...pullRequests.values()] };
}

/** Whether all kinds of work happen on it, so that its name says nothing of one piece. */
export function isTrunk(branch: string | null): boolean {
  return branch === null || /^(?:main|master|trunk|develop|dev|HEAD)$/.test(branch);
}

const NEAR_MS = 30 * MINUTE_MS;

type Placed = {
  readonly chat: string;
  readonly project: string;
  readonly branch: string | null;
  readonly atMs: number;
};

/**
 * A commit goes into the next pull request of its branch or, after the last, into that one. Chats of one project share
 * a branch. Pull requests seldom come from the trunk, so there it takes the same chat and nearly the same time.
 */
export function createPullRequestFinder(all: readonly (PullRequest & Placed)[]): (commit: Placed) => number | null {
  const lineOf = ({ chat, project, branch }: Placed): string => `${isTrunk(branch) ? chat : project}\n${branch}`;
  const byLine = groupBy(
    all.toSorted((a, b) => a.atMs - b.atMs),
    lineOf,
  );
  return (commit) => {
    const isNear = ({ atMs }: Placed): boolean => !isTrunk(commit.branch) || Math.abs(atMs - commit.atMs) <= NEAR_MS;
    const ofLine = byLine.get(lineOf(commit))?.filter(isNear) ?? [];
    const candidates = ofLine.some(({ opened }) => opened) ? ofLine.filter(({ opened }) => opened) : ofLine;
    return (candidates.find(({ atMs }) => atMs >= commit.atMs) ?? candidates.at(-1))?.number ?? null;
  };
}
