/** What a check of runs covers: the runs that `--name` selects, and how many of them nem could judge. */

import { ALL_TIME } from "../../core/time/time-range.js";
import { findSource } from "../../sources/index.js";
import { listChatsInRange, type Scope, widenScope } from "../scope/scope.js";
import { EVERYTHING } from "../scope/target.js";
import type { Options } from "../use-case.js";
import { explainUnknownName, listJobs } from "./jobs.js";
import { type JudgedRun, judgeRuns } from "./judged-runs.js";
import { listVisibleWrappedRuns } from "./wrappers.js";

export const NAME_OPTION = {
  name: { describe: "Only the runs that `nem run --name` gave this name" },
} as const satisfies Options;

/**
 * The target's runs that have this name, or all of them if no name is given. A name that no run of the target's
 * projects has ever had is an error. Otherwise a check with a mistyped name would pass for ever.
 */
export async function judgeRunsNamed(scope: Scope, name: string | undefined): Promise<JudgedRun[]> {
  const runs = await judgeRuns(scope);
  if (name === undefined) return runs;
  const hasName = ({ wrapped }: JudgedRun): boolean => wrapped?.name === name;
  if (runs.some(hasName)) return runs.filter(hasName);

  const target = scope.target.is === "projects" ? scope.target : EVERYTHING;
  const runsOfAllTime = await judgeRuns({ ...widenScope(scope), target, range: ALL_TIME });
  if (runsOfAllTime.some(hasName)) return [];
  throw explainUnknownName(name, listJobs(await listVisibleWrappedRuns(scope), scope));
}

/** How many runs a result of "no stalls" covers. */
export type RunCoverage = {
  /** The runs that have started, including the `running` and `unchecked` ones. */
  readonly runs: number;
  readonly running: number;
  /** The runs that exited with 0, and left no chat that nem can check. */
  readonly unchecked: number;
  /** Agents that were used in the range, but whose files do not let nem detect runs or how they ended. */
  readonly unchecked_sources: readonly string[];
};

export async function measureCoverage(scope: Scope, judged: readonly JudgedRun[]): Promise<RunCoverage> {
  const runs = judged.filter(({ verdict, wrapped }) => verdict?.reason !== "missed" && !wrapped?.isRerun);
  const chats = await listChatsInRange(scope);
  const sources = new Set(chats.map(({ source }) => source));
  return {
    runs: runs.length,
    running: runs.filter(({ isRunning }) => isRunning).length,
    unchecked: runs.filter(({ chat, verdict, isRunning }) => !chat && !verdict && !isRunning).length,
    unchecked_sources: [...sources].filter((source) => !findSource(source)?.runs).sort(),
  };
}
