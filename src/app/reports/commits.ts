import { groupBy } from "../../core/collections.js";
import { iso, seconds } from "../../core/time/figures.js";
import { cutInto, TotalsAccumulator } from "../../core/time/intervals.js";
import { ALL_TIME, contains } from "../../core/time/range.js";
import { loadCommits, readCommitSubjects } from "../scope/commits.js";
import { getClient } from "../scope/history.js";
import { listChatsInRange, type Scope } from "../scope/scope.js";
import { streamWork } from "../scope/work.js";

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
export async function listCommitFigures(scope: Scope): Promise<CommitFigures[]> {
  const { target, store, history, range, filters } = scope;
  const all = target.is === "commits" ? target.commits : await loadCommits(store.db, history);
  const commits = (await listChatsInRange(scope))
    .flatMap(({ id }) => all.get(id) ?? [])
    .filter(({ atMs, project }) => contains(range, atMs) && (target.is !== "projects" || target.projects.has(project)));
  const subjects = await readCommitSubjects(scope, commits);

  const spent = new Map(commits.map((commit) => [commit, new TotalsAccumulator()]));
  const byChat = groupBy(commits, ({ chat }) => chat.id);
  for await (const { chat, pieces } of streamWork({ ...scope, range: ALL_TIME }, { only: new Set(byChat.keys()) }))
    for (const { interval, project } of pieces)
      for (const [commit, part] of cutInto(interval, byChat.get(chat.id) ?? []))
        if (commit.project === project) spent.get(commit)?.add(chat, part);

  return [...spent]
    .sort(([a], [b]) => a.atMs - b.atMs)
    .flatMap(([commit, time]) => {
      const { sha, chat, project, branch, atMs, pr } = commit;
      const { activeMs, agentMs, humanMs } = time.totals();
      if (filters.labels.length > 0 && activeMs === 0) return [];
      return {
        sha,
        chat: chat.id,
        project: project.name,
        client: getClient(history, project),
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
