/** The rows of `nem export --kind commits`: each commit with the time that is credited to it. */

import { groupBy } from "../../core/collections.js";
import { cutInto, TotalsAccumulator } from "../../core/time/intervals.js";
import { iso, seconds } from "../../core/time/json-units.js";
import { ALL_TIME, contains } from "../../core/time/time-range.js";
import type { ListedCommit } from "../scope/commits.js";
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

/**
 * The commits that were made in the range, oldest first. Each has all of its time, including any from before the range.
 */
export async function listCommitFigures(scope: Scope): Promise<CommitFigures[]> {
  const commits = await listCommitsInRange(scope);
  const subjects = await readCommitSubjects(scope, commits);
  const timeSpent = await sumTimeByCommit(scope, commits);
  const hasTurnFilter = scope.filters.labels.length > 0;

  const figures: CommitFigures[] = [];
  for (const [commit, time] of [...timeSpent].sort(([a], [b]) => a.atMs - b.atMs)) {
    const { sha, chat, project, branch, atMs, pr } = commit;
    const { activeMs, agentMs, humanMs } = time.totals();
    if (hasTurnFilter && activeMs === 0) continue;
    figures.push({
      sha,
      chat: chat.id,
      project: project.name,
      client: getClient(scope.history, project),
      branch,
      committed_at: iso(atMs),
      active_s: seconds(activeMs),
      agent_s: seconds(agentMs),
      human_s: seconds(humanMs),
      pr,
      subject: subjects.get(commit) ?? null,
    });
  }
  return figures;
}

async function listCommitsInRange(scope: Scope): Promise<ListedCommit[]> {
  const { target, store, history, range } = scope;
  const byChat = target.is === "commits" ? target.commits : await loadCommits(store.db, history);
  const chats = await listChatsInRange(scope);
  const inRange = chats.flatMap(({ id }) => byChat.get(id) ?? []).filter(({ atMs }) => contains(range, atMs));
  return target.is === "projects" ? inRange.filter(({ project }) => target.projects.has(project)) : inRange;
}

async function sumTimeByCommit(
  scope: Scope,
  commits: readonly ListedCommit[],
): Promise<Map<ListedCommit, TotalsAccumulator>> {
  const timeSpent = new Map(commits.map((commit) => [commit, new TotalsAccumulator()]));
  const byChat = groupBy(commits, ({ chat }) => chat.id);
  for await (const { chat, pieces } of streamWork({ ...scope, range: ALL_TIME }, { only: new Set(byChat.keys()) })) {
    const chatCommits = byChat.get(chat.id) ?? [];
    for (const { interval, project } of pieces) {
      for (const [commit, part] of cutInto(interval, chatCommits)) {
        if (commit.project === project) timeSpent.get(commit)?.add(chat, part);
      }
    }
  }
  return timeSpent;
}
