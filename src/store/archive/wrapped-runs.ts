import { sql } from "kysely";
import type { Chat } from "../../core/chat.js";
import { findLoggedAtMs } from "../../core/chat.js";
import type { Location } from "../../core/projects.js";
import type { Run } from "../../core/runs/runs.js";
import type { WrappedRun } from "../../core/runs/wrapped.js";
import { mergeWrappedRuns } from "../../core/runs/wrapped.js";
import { SAME_MOMENT_MS } from "../../core/status/state.js";
import type { Db, RunRow } from "../schema.js";
import { anyOf, selectInBulk, upsertRows } from "../statements.js";

export function buildRunRows(chat: Chat, runs: readonly Run[]): RunRow[] {
  return runs.map(({ startedAtMs, endedAtMs, costUsd }, ordinal) => {
    const distanceMs = ({ atMs }: { atMs: number }): number => Math.abs(atMs - (startedAtMs ?? 0));
    const [prompt] = chat.signals.filter(({ says }) => says === "prompt").sort((a, b) => distanceMs(a) - distanceMs(b));
    return {
      chat: chat.id,
      ordinal,
      started_at_ms: startedAtMs,
      ended_at_ms: endedAtMs,
      order_ms: endedAtMs ?? findLoggedAtMs(chat),
      cost_usd: costUsd,
      wrapped_by: (prompt && distanceMs(prompt) < SAME_MOMENT_MS && prompt.run) || null,
    };
  });
}

/** Oldest first. */
export async function listRuns(db: Db, chats: Iterable<string>): Promise<RunRow[]> {
  const rows = await selectInBulk(
    db,
    db
      .selectFrom("runs")
      .select(["chat", "ordinal", "started_at_ms", "ended_at_ms", "order_ms", "cost_usd", "wrapped_by"])
      .where("chat", "in", anyOf(chats)),
  );
  return rows.sort((a, b) => a.order_ms - b.order_ms || a.ordinal - b.ordinal);
}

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
