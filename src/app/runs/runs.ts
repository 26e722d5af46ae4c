/** `nem runs`: every unattended run, with its verdict, its length against the usual one, its cost and its commits. */

import { groupBy } from "../../core/collections.js";
import { isNote, isUnclear, type StallKind, type StallReason } from "../../core/runs/verdict.js";
import { computeQuantiles } from "../../core/statistics.js";
import { iso, seconds } from "../../core/time/json-units.js";
import { ALL_TIME } from "../../core/time/time-range.js";
import { loadCommits } from "../scope/commits.js";
import { defineReport } from "../scope/report.js";
import { type Scope, widenScope } from "../scope/scope.js";
import type { StallText } from "../wording.js";
import { judgeRunsNamed, measureCoverage, NAME_OPTION, type RunCoverage } from "./coverage.js";
import { jobKey, retireJobs } from "./jobs.js";
import { type JudgedRun, judgeRuns } from "./judged-runs.js";
import {
  describeVerdict,
  identifyRun,
  type RunIdentity,
  type Stalls,
  stallsReport,
  summariseStalls,
  toConfidence,
} from "./stalls.js";

export type RunFigures = RunIdentity & {
  readonly started_at: string | null;
  readonly ended_at: string | null;
  /** For a run that is still going, its length so far. */
  readonly duration_s: number | null;
  /** The median length of the earlier good runs of the same job or, with no name, of the same project and agent. */
  readonly usual_s: number | null;
  readonly exit_code: number | null;
  readonly verdict: "ok" | "running" | StallReason;
  readonly confidence: "confirmed" | "likely" | null;
  /** False where nem has no chat of the run, and so knows the exit status at most. */
  readonly checked: boolean;
  /** Whether the run hit a limit, and `--wait-for-limit` then started the command again. */
  readonly rerun: boolean;
  readonly cost_usd: number | null;
  readonly commits: number | null;
  readonly evidence: string | null;
  /** `kind`, `label` and `advice` are those of the run's stall, and null if it has none. */
  readonly kind: StallKind | null;
  readonly label: string | null;
  /** Also null for a run that was started again, since that leaves nothing to do. */
  readonly advice: string | null;
  /** Whether nem cannot tell how the run went, as when its record merely stops. */
  readonly unclear: boolean;
  /** When the usage limit that stopped the run is lifted. */
  readonly resets_at: string | null;
  /** When a missed run should have started. */
  readonly due_at: string | null;
  /** What is worth knowing of a run that is no stall: that its background shell was cut off. */
  readonly note: StallText | null;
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

/** The stalls, and the rows that `nem runs` has for them and for the notes. */
export type StalledRuns = { readonly report: Stalls; readonly runs: readonly RunFigures[] };

export const stalledRunsReport = defineReport({
  name: stallsReport.name,
  summary: stallsReport.summary,
  options: NAME_OPTION,
  async read(scope, { name }): Promise<StalledRuns> {
    const runs = await judgeRunsNamed(scope, name);
    const report = await summariseStalls(scope, runs);
    const listedIds = new Set([...report.stalls, ...report.notes].map(({ run }) => run));
    const listedRuns = runs.filter(({ id }) => listedIds.has(id));
    return { report, runs: await listRunFigures(scope, listedRuns) };
  },
});

export async function reportRuns(scope: Scope, name?: string): Promise<Runs> {
  const runs = await judgeRunsNamed(scope, name);
  return { runs: await listRunFigures(scope, runs), coverage: await measureCoverage(scope, runs) };
}

async function listRunFigures(scope: Scope, runs: readonly JudgedRun[]): Promise<RunFigures[]> {
  // The usual lengths need every run of all time to be judged, which a check that finds nothing should not wait for.
  if (runs.length === 0) return [];
  const commitsByChat = await loadCommits(scope.store.db, scope.history);
  const usualMsByRunId = await loadUsualLengthsMs(scope);
  const wording = await scope.host.loadWording();

  return runs.map((run): RunFigures => {
    const { chat, wrapped, verdict, isRunning } = run;
    const stall = verdict && !isNote(verdict) ? verdict : undefined;
    const text = verdict ? describeVerdict(run, verdict, wording, scope) : null;
    const stallText = stall ? text : null;
    const isRerun = wrapped?.isRerun === true;
    return {
      ...identifyRun(run, scope),
      started_at: iso(run.startedAtMs),
      ended_at: iso(run.endedAtMs),
      duration_s: seconds(measureMs(run.startedAtMs, isRunning ? scope.nowMs : run.endedAtMs)),
      usual_s: seconds(usualMsByRunId.get(run.id)),
      exit_code: run.exitCode ?? null,
      verdict: stall?.reason ?? (isRunning ? "running" : "ok"),
      confidence: stall ? toConfidence(stall) : null,
      checked: chat !== undefined,
      rerun: isRerun,
      cost_usd: run.costUsd,
      commits: countCommits(run, commitsByChat),
      evidence: stallText?.evidence ?? null,
      kind: stall?.kind ?? null,
      label: stallText?.label ?? null,
      advice: isRerun ? null : (stallText?.advice ?? null),
      unclear: stall !== undefined && isUnclear(stall),
      resets_at: iso(stall?.resetsAtMs ?? null),
      due_at: stall?.reason === "missed" ? iso(stall.atMs ?? null) : null,
      note: stall ? null : text,
    };
  });
}

function measureMs(startedAtMs: number | null, endedAtMs: number | null): number | null {
  return startedAtMs === null || endedAtMs === null ? null : Math.max(0, endedAtMs - startedAtMs);
}

/** How many commits the run made. Null where nem cannot tell. */
function countCommits(
  { chat, startedAtMs, endedAtMs }: JudgedRun,
  commitsByChat: ReadonlyMap<string, readonly { readonly atMs: number }[]>,
): number | null {
  if (!chat || startedAtMs === null) return null;
  const commits = commitsByChat.get(chat.id) ?? [];
  const duringRun = commits.filter(({ atMs }) => atMs >= startedAtMs && atMs <= (endedAtMs ?? Infinity));
  // In a log with no times, no commit can be placed in a run, so finding none proves nothing.
  return duringRun.length === 0 && chat.first_ms === null ? null : duringRun.length;
}

/** The fewest and the most of the latest good runs from which a usual length is computed. */
const USUAL_SAMPLE = { fewest: 3, most: 20 };

/** For each run's id, the median length of the similar good runs before it. */
async function loadUsualLengthsMs(scope: Scope): Promise<Map<string, number | undefined>> {
  const newestFirst = await judgeRuns({ ...widenScope(scope), range: ALL_TIME });
  const similarityKey = ({ wrapped, project, chat }: JudgedRun): string =>
    wrapped?.name ? jobKey(wrapped, scope.history) : `${project.name}\n${chat?.source}`;

  const usualMsByRunId = new Map<string, number | undefined>();
  for (const similarRuns of groupBy(newestFirst.toReversed(), similarityKey).values()) {
    const goodLengthsMs: number[] = [];
    for (const run of similarRuns) {
      if (goodLengthsMs.length >= USUAL_SAMPLE.fewest) {
        usualMsByRunId.set(run.id, computeQuantiles(goodLengthsMs.slice(-USUAL_SAMPLE.most))?.p50Ms);
      }
      const lengthMs = measureMs(run.startedAtMs, run.endedAtMs);
      if (lengthMs !== null && !run.verdict) goodLengthsMs.push(lengthMs);
    }
  }
  return usualMsByRunId;
}
