/** The commits that chats made, each with the stretch of its chat's time that is credited to it. */

import { groupBy } from "../../core/collections.js";
import { type Commit, createPullRequestFinder } from "../../core/commits.js";
import type { Project } from "../../core/projects.js";
import type { TimeRange } from "../../core/time/time-range.js";
import { queryCommitSubjects } from "../../platform/git.js";
import { listCommits, listPullRequests } from "../../store/queries/work.js";
import type { Db } from "../../store/schema.js";
import type { Host } from "../host.js";
import { getProjectByName, type History, type ListedChat } from "./history.js";

/** A commit with the time that is credited to it: from its chat's previous commit in the same project, up to itself. */
export type ListedCommit = Commit &
  TimeRange & { readonly chat: ListedChat; readonly project: Project; readonly pr: number | null };

/** Each chat's commits, oldest first, by the chat's id. */
export type Commits = ReadonlyMap<string, readonly ListedCommit[]>;

export async function loadCommits(db: Db, history: History): Promise<Commits> {
  const chats = new Map(history.chats.map((chat) => [chat.id, chat]));
  const findPullRequest = createPullRequestFinder((await listPullRequests(db)).filter(({ chat }) => chats.has(chat)));
  const commits: ListedCommit[] = [];
  const previousCommitMs = new Map<string, number>();
  for (const commit of await listCommits(db)) {
    const { sha, branch, atMs } = commit;
    const chat = chats.get(commit.chat);
    if (!chat) continue;
    const chatAndProject = `${commit.chat}\n${commit.project}`;
    const project = getProjectByName(history, commit.project);
    commits.push({
      sha,
      branch,
      atMs,
      startMs: previousCommitMs.get(chatAndProject) ?? 0,
      endMs: atMs,
      chat,
      project,
      pr: findPullRequest(commit),
    });
    previousCommitMs.set(chatAndProject, atMs);
  }
  return groupBy(commits, ({ chat }) => chat.id);
}

/**
 * Divides all of a chat's time in a project among its commits. The final range, after the last commit, has no `commit`.
 */
export function listCommitRanges(
  commits: Commits,
  chat: ListedChat,
  project: Project,
): (TimeRange & { readonly commit?: ListedCommit })[] {
  const own = commits.get(chat.id)?.filter((commit) => commit.project === project) ?? [];
  return [
    ...own.map((commit) => ({ startMs: commit.startMs, endMs: commit.endMs, commit })),
    { startMs: own.at(-1)?.endMs ?? 0, endMs: Infinity },
  ];
}

/** Asks git for the commits' subject lines, each in its own repository alone. Subjects are never stored. */
export async function readCommitSubjects(
  { host, isDemo }: { readonly host: Host; readonly isDemo: boolean },
  commits: Iterable<ListedCommit>,
): Promise<Map<ListedCommit, string>> {
  const subjects = new Map<ListedCommit, string>();
  if (isDemo) return subjects;
  for (const [repository, inRepository] of groupBy(commits, chooseRepository)) {
    if (repository === null) continue;
    const hashes = inRepository.map(({ sha }) => sha);
    const found = await queryCommitSubjects(repository, hashes, host);
    for (const commit of inRepository) {
      const subject = found.get(commit.sha);
      if (subject) subjects.set(commit, subject);
    }
  }
  return subjects;
}

/**
 * The repository in which to look a commit up: the clone that its chat ran in. For a project that the chat only
 * visited, nem knows only the main clone, and uses that.
 */
function chooseRepository({ chat, project }: ListedCommit): string | null {
  return project === chat.project ? chat.repository : project.path;
}
