/**
 * Queries for the work that reports add up: turns, counted time and commits. Most take a `Selection`, or the ids of the
 * chats that a selection matched.
 */

import { sql } from "kysely";
import type { Commit, PullRequest } from "../../core/commits.js";
import type { FilterName } from "../../core/filters.js";
import type { Interval } from "../../core/time/intervals.js";
import type { Phase, PhaseEntry } from "../../core/turns/phases.js";
import type { Db, TurnRow } from "../schema.js";
import { anyOf } from "../statements.js";
import { isDuring, matchingChats, matchingTurns, type Selection, selectedTurns } from "./selection.js";

export async function listMatchingChats(db: Db, selection: Selection): Promise<Set<string>> {
  const query = matchingChats(db, selection).select(sql<string>`json_group_array(chats.id)`.as("ids"));
  return new Set(JSON.parse((await query.executeTakeFirstOrThrow()).ids));
}

/** The values that a filter's column has among the matching turns. */
export async function listTurnValues(db: Db, selection: Selection, name: FilterName): Promise<string[]> {
  const rows = await matchingTurns(db, selection).select(`turns.${name} as value`).distinct().execute();
  return rows.map(({ value }) => value).filter((value) => value !== null);
}

export async function countSelectedTurns(db: Db, selection: Selection): Promise<number> {
  const query = selectedTurns(db, selection).select(({ fn }) => fn.countAll<number>().as("turns"));
  return (await query.executeTakeFirstOrThrow()).turns;
}

export type TurnColumn = Exclude<keyof TurnRow, "chat" | "ordinal">;

/**
 * A turn of the report's target. `isCounted` is 1 if the turn starts within the selection's time range. A turn that
 * starts outside the range is not counted as a turn, but the part of its time inside the range still counts.
 */
export type MatchingTurn<Column extends TurnColumn> = Pick<TurnRow, Column> & {
  readonly ordinal: number;
  readonly projectName: string;
  readonly isCounted: 0 | 1;
};

/**
 * Loads the given columns of the matching turns, by chat and in order. Each chat's turns are fetched as one JSON
 * string, which takes half as long as fetching them as rows.
 */
export async function loadTurns<Column extends TurnColumn>(
  db: Db,
  selection: Selection,
  columns: readonly Column[],
): Promise<Map<string, MatchingTurn<Column>[]>> {
  const names = ["projectName", "isCounted", "ordinal", ...columns];
  const values = [
    sql`projects.name`,
    isDuring(selection, "turns.started_at_ms"),
    ...["ordinal", ...columns].map((column) => sql.ref(`turns.${column}`)),
  ];
  const rows = await matchingTurns(db, selection)
    .select(["chats.id as chat", sql<string>`json_group_array(json_array(${sql.join(values)}))`.as("turns")])
    .groupBy("chats.id")
    .execute();
  const turnsByChat = new Map<string, MatchingTurn<Column>[]>();
  for (const row of rows) {
    const turns: MatchingTurn<Column>[] = JSON.parse(row.turns).map((cells: unknown[]) => nameCells(names, cells));
    turns.sort((a, b) => a.ordinal - b.ordinal);
    turnsByChat.set(row.chat, turns);
  }
  return turnsByChat;
}

function nameCells(names: readonly string[], cells: readonly unknown[]): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  names.forEach((name, index) => {
    row[name] = cells[index];
  });
  return row;
}

/** Each change of phase in a stored turn. */
export function readPhaseChanges(turn: Pick<TurnRow, "phases" | "started_at_ms">): PhaseEntry[] {
  // Most turns of a table have no phase, and a grouping asks several times for each turn.
  if (turn.phases === "[]") return [];
  const changes: [phase: Phase, offsetMs: number][] = JSON.parse(turn.phases);
  return changes.map(([phase, offsetMs]) => ({ phase, atMs: turn.started_at_ms + offsetMs }));
}

/**
 * The chats' intervals, in order. They are fetched as one list of integers, in half the time that nested JSON takes.
 * Later times are given from the interval's start, since short numbers are quicker to write and to parse.
 */
export async function loadIntervals(db: Db, chats: readonly string[]): Promise<Map<string, Interval[]>> {
  const numbers = sql<string>`group_concat(
    concat_ws(',', ordinal, start_ms, end_ms - start_ms, messages, last_event_ms - start_ms, waiting, session, turn))`;
  const rows = await db
    .selectFrom("intervals")
    .select(["chat", numbers.as("numbers")])
    .where("chat", "in", anyOf(chats))
    .groupBy("chat")
    .execute();
  return new Map(rows.map(({ chat, numbers }) => [chat, parseIntervals(numbers)]));
}

/** Reads eight numbers for each interval, in the order in which `loadIntervals` selects them. */
function parseIntervals(numbers: string): Interval[] {
  const values: number[] = JSON.parse(`[${numbers}]`);
  const intervals: Interval[] = [];
  let index = 0;
  const next = (): number => values[index++] ?? 0;
  while (index < values.length) {
    const ordinal = next();
    const startMs = next();
    intervals[ordinal] = {
      startMs,
      endMs: startMs + next(),
      messages: next(),
      lastEventMs: startMs + next(),
      waiting: next() === 1,
      session: next(),
      turn: next(),
    };
  }
  return intervals;
}

/**
 * The waits from the end of each of these turns to the person's next prompt or answer in that chat. A turn that none
 * followed has no wait.
 */
export async function measureWaitsAfter(
  db: Db,
  turns: readonly Pick<TurnRow, "chat" | "ordinal">[],
): Promise<number[]> {
  const query = sql<{ waitMs: number }>`
    select max(0, next.started_at_ms - turns.ended_at_ms) as waitMs
    from json_each(${JSON.stringify(turns)})
    cross join turns on turns.chat = value ->> 'chat' and turns.ordinal = value ->> 'ordinal'
    cross join turns as next on next.chat = turns.chat and next.ordinal = turns.ordinal + 1
    where next."trigger" != 'automatic'`;
  return (await query.execute(db)).rows.map(({ waitMs }) => waitMs);
}

/** The chat that made a commit or a pull request, and the name of the project in which it did so. */
type Origin = { readonly chat: string; readonly project: string };

/** All commits, by chat and in order. Those in a project that the config excludes are left out. */
export function listCommits(db: Db): Promise<(Commit & Origin)[]> {
  return db
    .selectFrom("commits")
    .innerJoin("projects", "projects.location", "commits.location")
    .select(["chat", "name as project", "sha", "branch", "at_ms as atMs"])
    .where("name", "is not", null)
    .$narrowType<{ project: string }>()
    .orderBy("chat")
    .orderBy("ordinal")
    .execute();
}

export async function listPullRequests(db: Db): Promise<(PullRequest & Origin)[]> {
  const rows = await db
    .selectFrom("pull_requests")
    .innerJoin("projects", "projects.location", "pull_requests.location")
    .select(["chat", "name as project", "number", "branch", "opened", "at_ms as atMs"])
    .where("name", "is not", null)
    .$narrowType<{ project: string }>()
    .execute();
  return rows.map((row) => ({ ...row, opened: row.opened === 1 }));
}
