import type { Commit } from "../../core/commits.js";
import { pullRequestFinder } from "../../core/commits.js";
import { groupBy } from "../../core/group-by.js";
import type { TimeRange } from "../../core/time-range.js";
import { listCommits, listPullRequests } from "../../store/commit-rows.js";
import type { Db } from "../../store/schema.js";
import type { History, ListedChat } from "./history.js";

/** Its range is the time that goes to it: from its chat's commit before, up to itself. */
export type ListedCommit = Commit & TimeRange & { readonly chat: ListedChat; readonly pr: number | null };

/** By chat, oldest first. */
export type Commits = ReadonlyMap<string, readonly ListedCommit[]>;

export async function loadCommits(db: Db, history: History): Promise<Commits> {
  const chats = new Map(history.chats.map((chat) => [chat.id, chat]));
  const placed = <Row extends { readonly chat: string }>(rows: readonly Row[]) =>
    rows.flatMap((row) => {
      const listed = chats.get(row.chat);
      return listed ? { ...row, listed, project: listed.project.name } : [];
    });
  const pullRequestOf = pullRequestFinder(placed(await listPullRequests(db)));
  const commits = placed(await listCommits(db)).map((commit, index, all): ListedCommit => {
    const [{ sha, branch, atMs, listed }, before] = [commit, all[index - 1]];
    const startMs = before?.chat === commit.chat ? before.atMs : -Infinity;
    return { sha, branch, atMs, startMs, endMs: atMs, chat: listed, pr: pullRequestOf(commit) };
  });
  return groupBy(commits, ({ chat }) => chat.id);
}

/** The parts of a chat's time that a range touches, each with the commit that it goes to, if one followed. */
export function commitsOver(
  own: readonly ListedCommit[],
  { startMs, endMs }: TimeRange,
): (TimeRange & { commit?: ListedCommit })[] {
  const parts = [
    ...own.map((commit) => ({ startMs: commit.startMs, endMs: commit.endMs, commit })),
    { startMs: own.at(-1)?.endMs ?? -Infinity, endMs: Infinity },
  ];
  return parts.filter((part) => part.endMs > startMs && (part.startMs < endMs || part.startMs <= startMs));
}
