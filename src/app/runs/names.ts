import { ALL_TIME } from "../../core/time-range.js";
import { type Scope, widenScope } from "../scope/scope.js";
import { EVERYTHING } from "../scope/target.js";
import type { Options } from "../use-case.js";
import { listJobs, explainUnknownName, listVisibleWrappedRuns } from "./jobs.js";
import { type JudgedRun, judgeRuns } from "./judged-runs.js";

export const NAME_OPTION = {
  name: { describe: "Only the runs that `nem run --name` gave this name" },
} as const satisfies Options;

/** A name that no run of the target's projects has ever had is refused, or a mistyped check would pass for ever. */
export async function judgeRunsNamed(scope: Scope, name: string | undefined): Promise<JudgedRun[]> {
  const isNamed = ({ wrapped }: JudgedRun): boolean => name === undefined || wrapped?.name === name;
  const runs = (await judgeRuns(scope)).filter(isNamed);
  if (name === undefined || runs.length > 0) return runs;
  const target = scope.target.is === "projects" ? scope.target : EVERYTHING;
  const ever = await judgeRuns({ ...widenScope(scope), target, range: ALL_TIME });
  if (ever.some(isNamed)) return [];
  throw explainUnknownName(name, listJobs(await listVisibleWrappedRuns(scope), scope));
}
