import { groupBy } from "../../core/collections.js";
import type { StallReason } from "../../core/runs/verdict.js";
import { computeQuantiles } from "../../core/statistics.js";
import { iso, seconds } from "../../core/time/figures.js";
import { ALL_TIME } from "../../core/time/range.js";
import { loadCommits } from "../scope/commits.js";
import { defineReport } from "../scope/report.js";
import { type Scope, widenScope } from "../scope/scope.js";
import { jobKey, retireJobs } from "./jobs.js";
import type { JudgedRun, RunCoverage } from "./judged-runs.js";
import { judgeRuns, judgeRunsNamed, measureCoverage, NAME_OPTION } from "./judged-runs.js";

export type RunFigures = {
  readonly name: string | null;
  readonly chat: string | null;
  readonly project: string;
  readonly source: string | null;
  readonly title: string | null;
  readonly started_at: string | null;
  readonly ended_at: string | null;
  /** For one that is running, so far. */
  readonly duration_s: number | null;
  /** The median of the good runs before it that are of its job or, with no name, of its project and agent. */
  readonly usual_s: number | null;
  readonly exit_code: number | null;
  readonly verdict: "ok" | "running" | StallReason;
  readonly confidence: "confirmed" | "likely" | null;
  /** False where nem has no chat of it, and so knows the exit status at most. */
  readonly checked: boolean;
  /** It hit a limit, and `--wait-for-limit` ran it again. */
  readonly rerun: boolean;
  readonly cost_usd: number | null;
  readonly commits: number | null;
  readonly evidence: string | null;
};

export type Runs = {
  readonly runs: readonly RunFigures[];
  readonly coverage: RunCoverage;
  /** With `--retire`, the projects in which that job is no longer expected. */
  readonly retired_in?: readonly string[];
};

export const runsReport = defineReport({
  name: "runs",
  summary: "Every unattended run, and how it ended",
  options: { ...NAME_OPTION, retire: { describe: "Stop expecting runs of this name, in the target's project" } },
  async read(scope, { name, retire }): Promise<Runs> {
    if (retire === undefined) return reportRuns(scope, name);
    const retired = await retireJobs(scope, retire);
    return { ...(await reportRuns(scope, name)), retired_in: retired.map(({ project }) => project.name) };
  },
});

export async function reportRuns(scope: Scope, name?: string): Promise<Runs> {
  const listed = await judgeRunsNamed(scope, name);
  const [commits, usualMs] = [await loadCommits(scope.store.db, scope.history), await usualLengths(scope)];
  const figures = listed.map((run): RunFigures => {
    const { chat, wrapped, startedAtMs, endedAtMs, isRunning } = run;
    const stall = run.verdict?.kind === "background-shell" ? undefined : run.verdict;
    const made =
      chat && startedAtMs !== null
        ? (commits.get(chat.id) ?? []).filter(({ atMs }) => atMs >= startedAtMs && atMs <= (endedAtMs ?? Infinity))
        : undefined;
    return {
      name: wrapped?.name ?? null,
      chat: chat?.id ?? null,
      project: run.project.name,
      source: chat?.source ?? null,
      title: chat?.title ?? null,
      started_at: iso(startedAtMs),
      ended_at: iso(endedAtMs),
      duration_s: seconds(lengthMs(isRunning ? { ...run, endedAtMs: scope.nowMs } : run)),
      usual_s: seconds(usualMs.get(run.id)),
      exit_code: run.exitCode ?? null,
      verdict: stall?.reason ?? (isRunning ? "running" : "ok"),
      confidence: stall ? (stall.certainty === "confirmed" ? "confirmed" : "likely") : null,
      checked: chat !== undefined,
      rerun: wrapped?.isRerun === true,
      cost_usd: run.costUsd,
      // A log with no times has no commits that nem could place.
      commits: made && (made.length > 0 || chat?.first_ms !== null) ? made.length : null,
      evidence: stall?.evidence ?? null,
    };
  });
  return { runs: figures, coverage: await measureCoverage(scope, listed) };
}

function lengthMs({ startedAtMs, endedAtMs }: JudgedRun): number | null {
  return startedAtMs === null || endedAtMs === null ? null : Math.max(0, endedAtMs - startedAtMs);
}

const USUAL = { fewest: 3, most: 20 };

/** By the run's id. */
async function usualLengths(scope: Scope): Promise<Map<string, number | undefined>> {
  const all = await judgeRuns({ ...widenScope(scope), range: ALL_TIME });
  const usualMs = new Map<string, number | undefined>();
  const likeness = ({ wrapped, project, chat }: JudgedRun): string =>
    wrapped?.name ? jobKey(wrapped, scope.history) : `${project.name}\n${chat?.source}`;
  for (const alike of groupBy(all.reverse(), likeness).values()) {
    const goodMs: number[] = [];
    for (const run of alike) {
      if (goodMs.length >= USUAL.fewest) usualMs.set(run.id, computeQuantiles(goodMs.slice(-USUAL.most))?.p50Ms);
      const ownMs = lengthMs(run);
      if (ownMs !== null && !run.verdict) goodMs.push(ownMs);
    }
  }
  return usualMs;
}
