import type { WrappedRun } from "../../core/runs/wrapped.js";
import { Failure } from "../../platform/errors.js";
import { listWrappedRuns } from "../../store/run-rows.js";
import type { Scope } from "../scope/scope.js";
import type { Options } from "../use-case.js";
import { type JudgedRun, judgedRuns } from "./judged-runs.js";

export const NAME_OPTION = {
  name: { describe: "Only the runs that `nem run --name` gave this name" },
} as const satisfies Options;

/** A name that no run has ever had is refused, or a mistyped check would pass for ever. */
export async function runsNamed(scope: Scope, name: string | undefined): Promise<JudgedRun[]> {
  if (name !== undefined) await lastRunNamed(scope, name);
  return (await judgedRuns(scope)).filter(({ wrapped }) => name === undefined || wrapped?.name === name);
}

export async function lastRunNamed({ store }: Scope, name: string): Promise<WrappedRun> {
  const all = await listWrappedRuns(store.db);
  const [last, names] = [all.findLast((run) => run.name === name), new Set(all.flatMap((run) => run.name ?? []))];
  if (last) return last;
  throw new Failure(`no run is named "${name}". The names are: ${[...names].slice(-10).join(", ") || "none"}`);
}
