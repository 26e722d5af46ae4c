import { groupBy } from "../../core/collections.js";
import { type Commit, createPullRequestFinder } from "../../core/commits.js";
import type { Project } from "../../core/projects.js";
import type { TimeRange } from "../../core/time/range.js";
import { queryCommitSubjects } from "../../platform/git.js";
import { listCommits, listPullRequests } from "../../store/queries/reports.js";
import type { Db } from "../../store/schema.js";
import type { Host } from "../host.js";
import { getProjectByName, type History, type ListedChat } from "./history.js";

/** Its range is the time that goes to it: from its chat's last commit in the same project, up to itself. */
export type ListedCommit = Commit &
  TimeRange & { readonly chat: ListedChat; readonly project: Project; readonly pr: number | null };

/** By chat, oldest first. */
export type Commits = ReadonlyMap<string, readonly ListedCommit[]>;

export async function loadCommits(db: Db, history: History): Promise<Commits> {
  const chats = new Map(history.chats.map((chat) => [chat.id, chat]));
  const findPullRequest = createPullRequestFinder((await listPullRequests(db)).filter(({ chat }) => chats.has(chat)));
  const commits: ListedCommit[] = [];
  const latestMs = new Map<string, number>();
  for (const commit of await listCommits(db)) {
    const { sha, branch, atMs } = commit;
    const chat = chats.get(commit.chat);
    if (!chat) continue;
    const line = `${commit.chat}\n${commit.project}`;
    const project = getProjectByName(history, commit.project);
    commits.push({
      sha,
      branch,
      atMs,
      startMs: latestMs.get(line) ?? 0,
      endMs: atMs,
      chat,
      project,
      pr: findPullRequest(commit),
    });
    latestMs.set(line, atMs);
  }
  return groupBy(commits, ({ chat }) => chat.id);
}

/** All of a chat's time in a project, in ranges, each with the commit that it goes to, if one followed. */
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

/** Each is looked for in its own repository alone, and is never stored. */
export async function readCommitSubjects(
  { host, isDemo }: { readonly host: Host; readonly isDemo: boolean },
  commits: Iterable<ListedCommit>,
): Promise<Map<ListedCommit, string>> {
  const subjects = new Map<ListedCommit, string>();
  for (const [repository, own] of isDemo ? [] : groupBy(commits, chooseRepository)) {
    const found =
      repository === null
        ? undefined
        : await queryCommitSubjects(
            repository,
            own.map(({ sha }) => sha),
            host,
          );
    for (const commit of own) {
      const subject = found?.get(commit.sha);
      if (subject) subjects.set(commit, subject);
    }
  }
  return subjects;
}

/** A chat's own clone has its commits. Of a project that it only visited, nem knows the main one. */
function chooseRepository({ chat, project }: ListedCommit): string | null {
  return project === chat.project ? chat.repository : project.path;
}
