/** The commands that `nem run` has wrapped, each stored as JSON. */

import { sql } from "kysely";
import type { Location } from "../../core/projects.js";
import type { WrappedRun } from "../../core/runs/wrapped.js";
import { mergeWrappedRuns } from "../../core/runs/wrapped.js";
import type { Db } from "../schema.js";
import { anyOf, upsertRows } from "../statements.js";

/** The wrapped runs with these ids, or all of them, oldest first. */
export async function listWrappedRuns(db: Db, ids?: readonly string[]): Promise<WrappedRun[]> {
  let query = db.selectFrom("wrapped_runs").select("run").orderBy("started_at_ms").orderBy("id");
  if (ids) query = query.where("id", "in", anyOf(ids));
  const rows = await query.execute();
  return rows.map(({ run }) => JSON.parse(run));
}

export function listWrappedRunLocations(db: Db): Promise<Location[]> {
  const remote = sql<number | null>`run ->> 'remote'`.as("remote");
  return db.selectFrom("wrapped_runs").select(["project", "cwd", remote]).distinct().execute();
}

/** Saves reports of wrapped runs. A run is reported several times, so each report is merged with what is stored. */
export async function logWrappedRuns(db: Db, reports: readonly WrappedRun[]): Promise<void> {
  if (reports.length === 0) return;
  const ids = reports.map(({ id }) => id);
  const stored = await listWrappedRuns(db, ids);
  const runs = new Map<string, WrappedRun>();
  for (const run of [...stored, ...reports]) runs.set(run.id, mergeWrappedRuns(runs.get(run.id) ?? run, run));
  const rows = [...runs.values()].map((run) => ({
    id: run.id,
    project: run.project,
    cwd: run.cwd,
    started_at_ms: run.startedAtMs,
    run: JSON.stringify(run),
  }));
  await upsertRows(db, "wrapped_runs", rows);
}
