import { groupBy } from "../core/group-by.js";
import { ALL_TIME, contains } from "../core/time-range.js";
import { TotalsAccumulator } from "../core/totals.js";
import { iso, seconds } from "../core/units.js";
import { commitSubjects } from "../platform/git-log.js";
import type { ListedCommit } from "./scope/commits.js";
import { loadCommits } from "./scope/commits.js";
import type { Scope } from "./scope/scope.js";
import { chatsIn, chatTimesIn } from "./scope/scope.js";

export type CommitFigures = {
  readonly sha: string;
  readonly chat: string;
  readonly project: string;
  readonly client: string | null;
  readonly branch: string | null;
  readonly committed_at: string;
  readonly active_s: number;
  readonly agent_s: number;
  readonly human_s: number;
  readonly pr: number | null;
  readonly subject: string | null;
};

/** The commits that were made in the range, oldest first, each with all the time that went to it. */
export async function commitsIn(scope: Scope): Promise<CommitFigures[]> {
  const { target, store, history, range, filter } = scope;
  const all = target.is === "commits" ? target.commits : await loadCommits(store.db, history);
  const chats = chatsIn(scope).filter(({ id }) => all.has(id));
  const commits = chats.flatMap(({ id }) => all.get(id) ?? []).filter(({ atMs }) => contains(range, atMs));
  const [times, subjects] = [await chatTimesIn({ ...scope, range: ALL_TIME }, chats), await subjectsOf(scope, commits)];
  return commits
    .sort((a, b) => a.atMs - b.atMs)
    .flatMap((commit) => {
      const { sha, chat, branch, atMs, pr } = commit;
      const spent = new TotalsAccumulator();
      for (const interval of times.get(chat.id)?.intervals ?? []) spent.add(chat, interval, commit);
      const { activeMs, agentMs, humanMs } = spent.totals();
      if (filter && activeMs === 0) return [];
      return {
        sha,
        chat: chat.id,
        project: chat.project.name,
        client: chat.client,
        branch,
        committed_at: iso(atMs),
        active_s: seconds(activeMs),
        agent_s: seconds(agentMs),
        human_s: seconds(humanMs),
        pr,
        subject: subjects.get(commit) ?? null,
      };
    });
}

/** Each is looked for in its own chat's repository alone, and is never stored. */
export async function subjectsOf(
  { host, isDemo }: Scope,
  commits: Iterable<ListedCommit>,
): Promise<Map<ListedCommit, string>> {
  const subjects = new Map<ListedCommit, string>();
  for (const [repository, own] of isDemo ? [] : groupBy(commits, ({ chat }) => chat.repository)) {
    const found =
      repository === null
        ? undefined
        : await commitSubjects(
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
