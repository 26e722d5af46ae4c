/** The derived rows of one chat. */

import { blockedMs, callCount, modelOf } from "../core/calls.js";
import type { Chat, RawChat } from "../core/chat.js";
import { assemble, lastSeenMs } from "../core/chat.js";
import { madeBy } from "../core/commits.js";
import type { Inherited } from "../core/forks.js";
import { keyOf } from "../core/hash.js";
import { intervalsOf } from "../core/intervals.js";
import { locationKey } from "../core/location.js";
import { firstEntries } from "../core/phases.js";
import { findingsOf } from "../core/runs/findings.js";
import { costOf, isHeadless, type Run, runsOf, subagentLengthsMs } from "../core/runs/runs.js";
import { DEFAULT_CAPS } from "../core/span.js";
import { evidenceOf } from "../core/status/evidence.js";
import { isFinished, lengthMs } from "../core/turns.js";
import { type ChatCommits, writeCommitRows } from "./commit-rows.js";
import { runRowsOf } from "./run-rows.js";
import type { ChatRow, Db, IntervalRow, RunRow, TurnRow } from "./schema.js";
import { CHAT_TABLES } from "./schema.js";
import { anyOf, put } from "./statements.js";

/** The first so many turns and intervals of a chat, and their hash. While they stay the same, they are not written again. */
type Settled = readonly [turns: number, intervals: number, hash: number];

type Rows = { readonly turns: readonly TurnRow[]; readonly intervals: readonly IntervalRow[] };

/** A shorter chat is as quickly written whole. */
const TURNS_WORTH_KEEPING = 50;
/** An append can still change the turn before the one that it opens. */
const UNSETTLED_TURNS = 2;

/** Returns how many more turns there are than before. */
export async function writeChatRows(
  db: Db,
  chats: readonly { readonly chat: RawChat; readonly inherited: Inherited }[],
): Promise<number> {
  const held = await db
    .selectFrom("chats")
    .select(["id", "settled"])
    .where("id", "in", anyOf(chats.map(({ chat }) => chat.id)))
    .execute();
  const settledOf = new Map(
    held.map(({ id, settled }): [string, Settled | null] => [id, JSON.parse(settled ?? "null")]),
  );
  const [chatRows, turnRows, intervalRows]: [ChatRow[], (readonly TurnRow[])[], (readonly IntervalRow[])[]] = [
    [],
    [],
    [],
  ];
  const [made, runRows]: [ChatCommits[], RunRow[]] = [[], []];
  let newTurns = 0;
  for (const { chat: raw, inherited } of chats) {
    const chat = assemble(raw, inherited);
    const runs = runsOf(chat);
    const rows = { turns: turnRowsOf(chat), intervals: intervalRowsOf(chat) };
    const before = settledOf.get(chat.id);
    const [turns, intervals] = before && before[2] === hashOf(rows, before[0], before[1]) ? before : [0, 0];
    if (before !== undefined) {
      await deleteFrom(db, "intervals", chat.id, intervals);
      newTurns -= await deleteFrom(db, "turns", chat.id, turns);
    }
    newTurns += rows.turns.length - turns;
    chatRows.push(chatRowOf(chat, inherited, rows, runs));
    runRows.push(...runRowsOf(chat, runs));
    made.push({ chat: chat.id, ...madeBy(chat) });
    turnRows.push(rows.turns.slice(turns));
    intervalRows.push(rows.intervals.slice(intervals));
  }
  await db.deleteFrom("runs").where("chat", "in", anyOf(settledOf.keys())).execute();
  await put(db, "chats", chatRows);
  await put(db, "runs", runRows);
  await put(db, "turns", turnRows.flat());
  await put(db, "intervals", intervalRows.flat());
  await writeCommitRows(db, made);
  return newTurns;
}

export async function deleteChatRows(db: Db, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await db.deleteFrom("chats").where("id", "in", anyOf(ids)).execute();
  for (const table of CHAT_TABLES) await db.deleteFrom(table).where("chat", "in", anyOf(ids)).execute();
}

async function deleteFrom(db: Db, table: "turns" | "intervals", chat: string, ordinal: number): Promise<number> {
  const { numDeletedRows } = await db
    .deleteFrom(table)
    .where("chat", "=", chat)
    .where("ordinal", ">=", ordinal)
    .executeTakeFirst();
  return Number(numDeletedRows);
}

function settledIn(rows: Rows): Settled | null {
  if (rows.turns.length < TURNS_WORTH_KEEPING) return null;
  const turns = rows.turns.length - UNSETTLED_TURNS;
  const intervals = Math.max(
    0,
    rows.intervals.findIndex(({ turn }) => turn >= turns),
  );
  return [turns, intervals, hashOf(rows, turns, intervals)];
}

function hashOf(rows: Rows, turns: number, intervals: number): number {
  const hash = (salt: number, row: object): number => keyOf(Object.values(row).slice(1).join(), salt);
  return rows.intervals.slice(0, intervals).reduce(hash, rows.turns.slice(0, turns).reduce(hash, 0));
}

function chatRowOf(chat: Chat, inherited: Inherited, rows: Rows, runs: readonly Run[]): ChatRow {
  const { turn: _, ...evidence } = evidenceOf(chat);
  const [subagentsMs, settled] = [subagentLengthsMs(chat), settledIn(rows)];
  return {
    id: chat.id,
    source: chat.source,
    project: chat.project,
    cwd: chat.cwd,
    remote: chat.remote,
    location: chat.project === null ? null : keyOf(locationKey(chat)),
    title: chat.title,
    inherited: inherited.length > 0 ? JSON.stringify(inherited) : null,
    first_ms: rows.intervals[0]?.start_ms ?? null,
    last_ms: rows.intervals.at(-1)?.last_event_ms ?? null,
    seen_ms: lastSeenMs(chat) || null,
    hooked_ms: chat.signals.at(-1)?.atMs ?? null,
    evidence: JSON.stringify(evidence),
    headless: isHeadless(chat) ? 1 : 0,
    suspect: findingsOf(chat).length > 0 ? 1 : 0,
    guesses: chat.annotations.filter(({ kind }) => kind === "guess").length,
    cost_usd: costOf(chat, runs),
    subagents_ms: subagentsMs.length > 0 ? JSON.stringify(subagentsMs) : null,
    settled: settled && JSON.stringify(settled),
    has_profiles: 0,
    has_calls: 0,
    has_actions: 0,
  };
}

function intervalRowsOf(chat: Chat): IntervalRow[] {
  return intervalsOf(chat.spanEvents(), DEFAULT_CAPS).map((interval, ordinal) => ({
    chat: chat.id,
    ordinal,
    turn: interval.part,
    session: interval.session,
    waiting: interval.waiting ? 1 : 0,
    start_ms: interval.startMs,
    end_ms: interval.endMs,
    last_event_ms: interval.lastEventMs,
    messages: interval.messages,
  }));
}

export function turnRowsOf(chat: Chat): TurnRow[] {
  let branch: string | null = null;
  let version: string | null = null;
  return chat.turns.map((turn, ordinal) => {
    branch = turn.opener.branch ?? branch;
    version = turn.opener.version ?? version;
    const entries = firstEntries(turn).map(({ phase, atMs }) => [phase, atMs - turn.startedAtMs]);
    return {
      chat: chat.id,
      ordinal,
      started_at_ms: turn.startedAtMs,
      ended_at_ms: turn.endedAtMs,
      duration_ms: lengthMs(turn),
      trigger: turn.trigger,
      outcome: turn.outcome,
      finished: isFinished(turn) ? 1 : 0,
      model: modelOf(turn),
      branch,
      version,
      tool_calls: callCount(turn),
      blocked_ms: blockedMs(turn),
      phases: JSON.stringify(Object.fromEntries(entries)),
    };
  });
}
