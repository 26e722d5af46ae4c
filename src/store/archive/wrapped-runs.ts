import { sql } from "kysely";
import type { Location } from "../../core/projects.js";
import type { WrappedRun } from "../../core/runs/wrapped.js";
import { mergeWrappedRuns } from "../../core/runs/wrapped.js";
import type { Db } from "../schema.js";
import { anyOf, upsertRows } from "../statements.js";

/** Oldest first. */
export async function listWrappedRuns(db: Db, ids?: readonly string[]): Promise<WrappedRun[]> {
  const all = db.selectFrom("wrapped_runs").select("run").orderBy("started_at_ms").orderBy("id");
  return (await (ids ? all.where("id", "in", anyOf(ids)) : all).execute()).map(({ run }) => JSON.parse(run));
}

export function listWrappedRunLocations(db: Db): Promise<Location[]> {
  const remote = sql<number | null>`run ->> 'remote'`.as("remote");
  return db.selectFrom("wrapped_runs").select(["project", "cwd", remote]).distinct().execute();
}

export async function logWrappedRuns(db: Db, accounts: readonly WrappedRun[]): Promise<void> {
  if (accounts.length === 0) return;
  const runs = new Map<string, WrappedRun>();
  for (const run of [
    ...(await listWrappedRuns(
      db,
      accounts.map(({ id }) => id),
    )),
    ...accounts,
  ])
    runs.set(run.id, mergeWrappedRuns(runs.get(run.id) ?? run, run));
  await upsertRows(
    db,
    "wrapped_runs",
    [...runs.values()].map((run) => ({
      id: run.id,
      project: run.project,
      cwd: run.cwd,
      started_at_ms: run.startedAtMs,
      run: JSON.stringify(run),
    })),
  );
}
