/** The derived rows of one chat. */

import { isDeepStrictEqual } from "node:util";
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
import { tailOf } from "../core/tail.js";
import { isFinished, lengthMs } from "../core/turns.js";
import { type ChatCommits, writeCommitRows } from "./commit-rows.js";
import { runRowsOf } from "./run-rows.js";
import type { ChatRow, Db, IntervalRow, RunRow, TurnRow } from "./schema.js";
import { CHAT_TABLES } from "./schema.js";
import { anyOf, put } from "./statements.js";
import { dropTails, saveTail } from "./tails.js";

type Rows = {
  readonly chat: ChatRow;
  readonly turns: readonly TurnRow[];
  readonly intervals: readonly IntervalRow[];
  readonly runs: readonly RunRow[];
};

/** A chat to write. One that is `outlasted` by a fork could change places with it as it grows, and so gets no tail. */
type Derivable = { readonly chat: RawChat; readonly inherited: Inherited; readonly isOutlasted?: boolean };

/** Returns how many more turns there are than before. */
export async function writeChatRows(db: Db, chats: readonly Derivable[]): Promise<number> {
  const listed = db
    .selectFrom("chats")
    .select("id")
    .where("id", "in", anyOf(chats.map(({ chat }) => chat.id)));
  const held = new Set((await listed.execute()).map(({ id }) => id));
  const [all, made]: [Rows[], ChatCommits[]] = [[], []];
  let oldTurns = 0;
  if (held.size > 0) {
    await dropTails(db, held);
    await db.deleteFrom("runs").where("chat", "in", anyOf(held)).execute();
  }
  for (const { chat: raw, inherited, isOutlasted } of chats) {
    const chat = assemble(raw, inherited);
    const rows = rowsOf(chat, inherited);
    all.push(rows);
    made.push({ chat: chat.id, ...madeBy(chat) });
    if (!held.has(chat.id)) continue;
    oldTurns += await deleteAfter(db, chat);
    // Most chats are read once, when they are over. This one has changed, and may again.
    if (!isOutlasted) await cutIfSound(db, chat, rows, inherited);
  }
  await writeCommitRows(db, made);
  return (await putRows(db, all)) - oldTurns;
}

/** The same for the rows that follow a head. */
export async function writeTailRows(db: Db, tail: Chat, inherited: Inherited): Promise<number> {
  const oldTurns = await deleteAfter(db, tail);
  return (await putRows(db, [rowsOf(tail, inherited)])) - oldTurns;
}

/** Work can span a cut in many ways, so a tail is kept only if it gives the very rows that the whole chat does. */
async function cutIfSound(db: Db, chat: Chat, rows: Rows, inherited: Inherited): Promise<void> {
  const tail = tailOf(
    chat,
    rows.intervals.map(({ turn, session, start_ms }) => ({ part: turn, session, startMs: start_ms })),
  );
  if (!tail) return;
  const last = {
    ...rows,
    turns: rows.turns.slice(tail.head.turns),
    intervals: rows.intervals.slice(tail.head.intervals),
  };
  if (isDeepStrictEqual(rowsOf(assemble(tail), inherited), last)) await saveTail(db, chat, tail);
}

async function putRows(db: Db, all: readonly Rows[]): Promise<number> {
  const turns = all.flatMap((rows) => rows.turns);
  await put(
    db,
    "chats",
    all.map((rows) => rows.chat),
  );
  await put(
    db,
    "runs",
    all.flatMap((rows) => rows.runs),
  );
  await put(db, "turns", turns);
  await put(
    db,
    "intervals",
    all.flatMap((rows) => rows.intervals),
  );
  return turns.length;
}

export async function deleteChatRows(db: Db, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await db.deleteFrom("chats").where("id", "in", anyOf(ids)).execute();
  for (const table of CHAT_TABLES) await db.deleteFrom(table).where("chat", "in", anyOf(ids)).execute();
}

/** Deletes the turns and intervals that follow its head, or all with none. Returns how many turns those were. */
async function deleteAfter(db: Db, { id, head }: Chat): Promise<number> {
  const [, turns] = await Promise.all(
    (["intervals", "turns"] as const).map((table) =>
      db
        .deleteFrom(table)
        .where("chat", "=", id)
        .where("ordinal", ">=", head?.[table] ?? 0)
        .executeTakeFirst(),
    ),
  );
  return Number(turns?.numDeletedRows);
}

function rowsOf(chat: Chat, inherited: Inherited): Rows {
  const [runs, intervals] = [runsOf(chat), intervalRowsOf(chat)];
  return {
    chat: chatRowOf(chat, inherited, intervals, runs),
    turns: turnRowsOf(chat),
    intervals,
    runs: runRowsOf(chat, runs),
  };
}

function chatRowOf(chat: Chat, inherited: Inherited, intervals: readonly IntervalRow[], runs: readonly Run[]): ChatRow {
  const { turn: _, ...evidence } = evidenceOf(chat);
  const { head } = chat;
  const subagentsMs = [...(head?.subagentsMs ?? []), ...subagentLengthsMs(chat)];
  return {
    id: chat.id,
    source: chat.source,
    project: chat.project,
    cwd: chat.cwd,
    remote: chat.remote,
    location: chat.project === null ? null : keyOf(locationKey(chat)),
    title: chat.title,
    inherited: inherited.length > 0 ? JSON.stringify(inherited) : null,
    first_ms: head?.firstMs ?? intervals[0]?.start_ms ?? null,
    last_ms: intervals.at(-1)?.last_event_ms ?? null,
    seen_ms: lastSeenMs(chat) || null,
    hooked_ms: chat.signals.at(-1)?.atMs ?? head?.hookedMs ?? null,
    evidence: JSON.stringify(evidence),
    headless: isHeadless(chat) ? 1 : 0,
    suspect: findingsOf(chat).length > 0 ? 1 : 0,
    guesses: (head?.guesses ?? 0) + chat.annotations.filter(({ kind }) => kind === "guess").length,
    cost_usd: costOf(chat, runs) ?? head?.costUsd ?? null,
    subagents_ms: subagentsMs.length > 0 ? JSON.stringify(subagentsMs) : null,
    has_profiles: 0,
    has_calls: 0,
    has_actions: 0,
  };
}

function intervalRowsOf(chat: Chat): IntervalRow[] {
  const { intervals = 0, turns = 0, sessions = 0 } = chat.head ?? {};
  return intervalsOf(chat.spanEvents(), DEFAULT_CAPS).map((interval, index) => ({
    chat: chat.id,
    ordinal: intervals + index,
    turn: turns + interval.part,
    session: sessions + interval.session,
    waiting: interval.waiting ? 1 : 0,
    start_ms: interval.startMs,
    end_ms: interval.endMs,
    last_event_ms: interval.lastEventMs,
    messages: interval.messages,
  }));
}

export function turnRowsOf(chat: Chat): TurnRow[] {
  let { branch = null, version = null } = chat.head ?? {};
  return chat.turns.map((turn, index) => {
    branch = turn.opener.branch ?? branch;
    version = turn.opener.version ?? version;
    const entries = firstEntries(turn).map(({ phase, atMs }) => [phase, atMs - turn.startedAtMs]);
    return {
      chat: chat.id,
      ordinal: (chat.head?.turns ?? 0) + index,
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
