/** Queries on the detail tables: causes, replies, actions, calls and timings. Call `deriveDetails` first. */

import { type RawBuilder, sql } from "kysely";
import { CAUSES, type Cause } from "../../core/causes/causes.js";
import { CauseTimeline, type PackedSegments } from "../../core/causes/segments.js";
import type { ReplyLengths, TimingKind } from "../../core/causes/timings.js";
import { inBatches, type OnProgress } from "../../core/collections.js";
import { sourceTraits, TABLE_SOURCE } from "../../core/thread-traits.js";
import type { Db } from "../schema.js";
import { anyOf } from "../statements.js";
import { type Selection, selectedCalls, selectedTimings } from "./selection.js";

const TIMELINES_PER_BATCH = 250;

export async function loadCauseTimelines(
  db: Db,
  chats: readonly string[],
  onProgress?: OnProgress,
): Promise<Map<string, CauseTimeline>> {
  const turns = sql<string>`group_concat(printf('[%d,%s]', started_at_ms, segments), ',' order by turn)`;
  const timelines = new Map<string, CauseTimeline>();
  for (const batch of inBatches(chats, TIMELINES_PER_BATCH, ["Reading causes", onProgress])) {
    const rows = await db
      .selectFrom("chats")
      // All of a table's time is `unknown`, which a timeline says without any turn.
      .leftJoin("causes", (join) =>
        join.on("causes.chat", "=", sql<string>`iif(chats.source = ${TABLE_SOURCE}, null, chats.id)`),
      )
      .select(["chats.id", "chats.source", sql<string | null>`${turns} filter (where turn is not null)`.as("turns")])
      .where("chats.id", "in", anyOf(batch))
      .groupBy("chats.id")
      .execute();
    for (const row of rows) {
      const timeline = new CauseTimeline(sourceTraits(row.source));
      const packed: [startedAtMs: number, segments: PackedSegments][] = JSON.parse(`[${row.turns ?? ""}]`);
      for (const [startedAtMs, segments] of packed) timeline.addTurn(startedAtMs, segments);
      timelines.set(row.id, timeline);
    }
  }
  return timelines;
}

/** Each chat with the most agent time that any one of its turns has, the longest first. */
export function rankChatsByLongestTurn(db: Db, chats: readonly string[]): Promise<{ chat: string; agentS: number }[]> {
  const causesMs = CAUSES.map(({ key }) => sql.ref(`${key}_ms`));
  return db
    .selectFrom("causes")
    .select(["chat", sql<number>`max(${sql.join(causesMs, sql` + `)}) / 1000.0`.as("agentS")])
    .where("chat", "in", anyOf(chats))
    .groupBy("chat")
    .orderBy("agentS", "desc")
    .execute();
}

/** The lengths of the replies, by chat and then by the ordinal of the turn. */
export async function loadReplies(db: Db, chats: readonly string[]): Promise<Map<string, ReplyLengths[]>> {
  const rows = await db
    .selectFrom("causes")
    .select(["chat", sql<string>`group_concat(replies, ',' order by turn)`.as("replies")])
    .where("chat", "in", anyOf(chats))
    .groupBy("chat")
    .execute();
  return new Map(rows.map(({ chat, replies }) => [chat, JSON.parse(`[${replies}]`)]));
}

/** When the person acted in each chat, in order. */
export async function loadActions(db: Db, chats: readonly string[]): Promise<Map<string, number[]>> {
  const rows = await db
    .selectFrom("actions")
    .select(["chat", sql<string>`json_group_array(at_ms order by at_ms)`.as("times")])
    .where("chat", "in", anyOf(chats))
    .groupBy("chat")
    .execute();
  return new Map(rows.map(({ chat, times }) => [chat, JSON.parse(times)]));
}

/** What can be timed: the calls of a tool, or a kind of `Timing`. */
export type StepKind = "tool" | TimingKind;

/** One tool call, one run of a command or a hook, or one wait. `lengthMs` leaves out any known wait for approval. */
export type TimedStep = {
  readonly name: string;
  readonly chat: string;
  readonly source: string;
  readonly project: string;
  readonly turnAtMs: number;
  readonly atMs: number;
  readonly lengthMs: number | null;
};

function selectedSteps(db: Db, selection: Selection, kind: StepKind): RawBuilder<TimedStep> {
  const turnColumns = [
    "turns.chat",
    "chats.source",
    "projects.name as project",
    "turns.started_at_ms as turnAtMs",
  ] as const;
  if (kind === "tool") {
    const callColumns = ["tool as name", "calls.started_at_ms as atMs", "ran_ms as lengthMs"] as const;
    return sql`${selectedCalls(db, selection).select([...turnColumns, ...callColumns])}`;
  }
  const timingColumns = ["timings.name", "at_ms as atMs", "length_ms as lengthMs"] as const;
  const timings = selectedTimings(db, selection).where("kind", "=", kind);
  return sql`${timings.select([...turnColumns, ...timingColumns])}`;
}

/** The steps that have one of these names, oldest first. */
export async function listTimedSteps(
  db: Db,
  selection: Selection,
  kind: StepKind,
  names: readonly string[],
): Promise<TimedStep[]> {
  const query = sql<TimedStep>`
    select * from ${selectedSteps(db, selection, kind)} where name in ${anyOf(names)} order by atMs, chat`;
  return (await query.execute(db)).rows;
}

/** The steps of one name, added up. `project` and `source` are null unless they were added up by project. */
export type StepTotals = {
  readonly name: string;
  readonly project: string | null;
  readonly source: string | null;
  readonly runs: number;
  readonly totalMs: number;
  /** The lengths of the steps whose length is known. */
  readonly lengthsMs: readonly number[];
};

/**
 * The one place where a tool's, a command's or a hook's time is added up. Steps that ran in parallel are all counted,
 * and no step counts for more than `capMs`. With `byProject`, each agent in each project has its own totals.
 */
export async function sumTimedSteps(
  db: Db,
  selection: Selection,
  { kind, capMs, byProject }: { readonly kind: StepKind; readonly capMs: number; readonly byProject?: boolean },
): Promise<StepTotals[]> {
  const place = byProject ? sql`project, source` : sql`null as project, null as source`;
  const query = sql<Omit<StepTotals, "lengthsMs"> & { lengths: string | null }>`
    select name, ${place}, count(*) as runs,
      total(min(lengthMs, ${capMs})) as totalMs, group_concat(lengthMs) as lengths
    from ${selectedSteps(db, selection, kind)}
    group by ${byProject ? sql`name, project, source` : sql`name`} order by totalMs desc, name`;
  const { rows } = await query.execute(db);
  return rows.map(({ lengths, ...totals }) => ({ ...totals, lengthsMs: JSON.parse(`[${lengths ?? ""}]`) }));
}

/** How many chats used a tool, when it was first and last used, and the cause that its time counts under. */
export type ToolUse = {
  readonly chats: number;
  readonly firstMs: number;
  readonly lastMs: number;
  readonly cause: Cause;
};

export async function loadToolUse(db: Db, selection: Selection): Promise<Map<string, ToolUse>> {
  const rows = await selectedCalls(db, selection)
    .select(({ fn }) => [
      "tool",
      fn.count<number>("calls.chat").distinct().as("chats"),
      fn.min("calls.started_at_ms").as("firstMs"),
      sql<number>`max(calls.started_at_ms + coalesce(calls.duration_ms, 0))`.as("lastMs"),
      fn.max("cause").as("cause"),
    ])
    .groupBy("tool")
    .execute();
  return new Map(rows.map(({ tool, ...use }) => [tool, use]));
}
