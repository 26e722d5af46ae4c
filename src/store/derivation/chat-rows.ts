/**
 * The first pass of the derivation: a chat's row, and its turns, intervals, visits, runs, commits and pull requests.
 */

import { isDeepStrictEqual } from "node:util";
import { assembleChat, type Chat, findLastEventMs, findLoggedAtMs, type RawChat } from "../../core/chat.js";
import { listCommitsAndPullRequests } from "../../core/commits.js";
import type { Inherited } from "../../core/forks.js";
import { hashKey } from "../../core/hash.js";
import { locationKey } from "../../core/projects.js";
import { findStalls } from "../../core/runs/findings.js";
import { isHeadless, listSubagentLengthsMs, type Run, splitIntoRuns, sumChatCostUsd } from "../../core/runs/runs.js";
import { gatherEvidence } from "../../core/status/evidence.js";
import { SAME_MOMENT_MS } from "../../core/status/state.js";
import { cutTail } from "../../core/tail.js";
import { buildIntervals, type Interval } from "../../core/time/intervals.js";
import type { Caps } from "../../core/time/span.js";
import { listPhaseChanges } from "../../core/turns/phases.js";
import {
  countTurnCalls,
  findTurnModel,
  isFinished,
  sumApprovalWaitsMs,
  type Turn,
  turnLengthMs,
} from "../../core/turns/turn.js";
import { findTurnRepository, visitKey } from "../../core/visits.js";
import { CHAT_TABLE_NAMES } from "../derived-tables.js";
import type { ChatRow, Db, RunRow, Schema, TurnRow } from "../schema.js";
import { anyOf, getStoredCaps, type Rows, upsertRowSets } from "../statements.js";
import { dropTails, saveTail } from "./tails.js";

/**
 * The `location` of a withheld turn, which ran in an excluded or forgotten project. No row of `projects` has this key,
 * so no report finds the turn.
 */
export const NOWHERE = 0;

/** The rows that can be built from a tail alone. Commits and pull requests need the whole chat. */
type GrowingRows = Rows<"chats" | "turns" | "intervals" | "visits" | "runs">;

type ChatToDerive = {
  readonly chat: RawChat;
  readonly inherited: Inherited;
  /**
   * True if a related fork ends no earlier than this chat. As this chat grows it could become the owner of their shared
   * history, so no tail is saved for it.
   */
  readonly isOutlasted?: boolean;
};

/** Rewrites the rows of whole chats. Returns how many more turns there are than before. */
export async function writeChatRows(db: Db, chats: readonly ChatToDerive[]): Promise<number> {
  if (chats.length === 0) return 0;
  const caps = await getStoredCaps(db);
  const ids = anyOf(chats.map(({ chat }) => chat.id));
  const storedRows = await db.selectFrom("chats").select("id").where("id", "in", ids).execute();
  const storedIds = new Set(storedRows.map(({ id }) => id));
  if (storedIds.size > 0) {
    await dropTails(db, storedIds);
    for (const table of ["visits", "runs", "commits", "pull_requests"] as const)
      await db.deleteFrom(table).where("chat", "in", anyOf(storedIds)).execute();
  }

  const rowSets: (GrowingRows & Rows<"commits" | "pull_requests">)[] = [];
  let newTurns = 0;
  for (const { chat: raw, inherited, isOutlasted } of chats) {
    const chat = assembleChat(raw, inherited);
    const intervals = buildIntervals(chat.spanEvents(), caps);
    const rows = buildRows(chat, intervals, inherited);
    rowSets.push({ ...rows, ...buildCommitRows(chat, rows.turns) });
    newTurns += rows.turns.length;
    if (!storedIds.has(chat.id)) continue;
    newTurns -= await deleteAfterHead(db, chat);
    // Most chats are read once, when they are over. One that has changed may change again, and so is worth a tail.
    if (!isOutlasted) await saveTailIfEquivalent(db, { chat, intervals, rows, inherited }, caps);
  }
  await upsertRowSets(db, rowSets);
  return newTurns;
}

/**
 * Rewrites only the rows that a chat's tail produces, and leaves the earlier ones. Returns how many more turns there
 * are than before.
 */
export async function writeTailRows(db: Db, tail: Chat, inherited: Inherited): Promise<number> {
  const oldTurns = await deleteAfterHead(db, tail);
  const rows = buildRows(tail, buildIntervals(tail.spanEvents(), await getStoredCaps(db)), inherited);
  await upsertRowSets(db, [rows]);
  return rows.turns.length - oldTurns;
}

export async function deleteChatRows(db: Db, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await db.deleteFrom("chats").where("id", "in", anyOf(ids)).execute();
  for (const table of CHAT_TABLE_NAMES) await db.deleteFrom(table).where("chat", "in", anyOf(ids)).execute();
}

/**
 * Saves a tail for a long chat. Work can cross the boundary between head and tail in many ways, so the tail is saved
 * only if deriving from it gives exactly the rows that the whole chat gives.
 */
async function saveTailIfEquivalent(
  db: Db,
  whole: { chat: Chat; intervals: readonly Interval[]; rows: GrowingRows; inherited: Inherited },
  caps: Caps,
): Promise<void> {
  const tail = cutTail(whole.chat, whole.intervals);
  if (!tail) return;
  const assembled = assembleChat(tail);
  const tailRows = buildRows(assembled, buildIntervals(assembled.spanEvents(), caps), whole.inherited);
  const expected: GrowingRows = {
    ...whole.rows,
    turns: whole.rows.turns.slice(tail.head.turns),
    intervals: whole.rows.intervals.slice(tail.head.intervals),
    // Visits are not compared. Deriving from a tail only adds visits, so those from before the tail stay stored.
    visits: tailRows.visits,
  };
  if (isDeepStrictEqual(tailRows, expected)) await saveTail(db, whole.chat, tail);
}

/**
 * Deletes the turns and intervals that follow the chat's head, or all of them if the chat has no head. Returns the
 * number of turns deleted.
 */
async function deleteAfterHead(db: Db, { id, head }: Chat): Promise<number> {
  const deleteFrom = (table: "intervals" | "turns") =>
    db
      .deleteFrom(table)
      .where("chat", "=", id)
      .where("ordinal", ">=", head?.[table] ?? 0)
      .executeTakeFirstOrThrow();
  await deleteFrom("intervals");
  return Number((await deleteFrom("turns")).numDeletedRows);
}

function buildRows(chat: Chat, intervals: readonly Interval[], inherited: Inherited): GrowingRows {
  const runs = splitIntoRuns(chat);
  const row = buildChatRow(chat, inherited, intervals, runs);
  const visits = new Map<number, Schema["visits"]>();
  // Returns the key in `projects` of the location where a turn started. A location other than the chat's own is also
  // added to `visits`.
  const locate = ({ opener: { location, withheld } }: Turn): number => {
    if (withheld) return NOWHERE;
    if (!location) return row.location;
    const key = hashKey(visitKey({ location, start: chat }));
    visits.set(key, {
      chat: chat.id,
      location: key,
      project: location.project,
      cwd: location.cwd,
      remote: location.remote,
    });
    return key;
  };
  const turns = buildTurnRows(chat, locate);
  return {
    chats: [row],
    turns,
    intervals: buildIntervalRows(chat, intervals),
    visits: [...visits.values()],
    runs: buildRunRows(chat, runs),
  };
}

function buildChatRow(chat: Chat, inherited: Inherited, intervals: readonly Interval[], runs: readonly Run[]): ChatRow {
  const { head } = chat;
  const subagentsMs = [...(head?.subagentsMs ?? []), ...listSubagentLengthsMs(chat)];
  return {
    id: chat.id,
    source: chat.source,
    project: chat.project,
    cwd: chat.cwd,
    remote: chat.remote,
    location: hashKey(locationKey(chat)),
    title: chat.title,
    inherited: inherited.length > 0 ? JSON.stringify(inherited) : null,
    first_ms: head?.firstMs ?? intervals[0]?.startMs ?? null,
    last_ms: intervals.at(-1)?.lastEventMs ?? null,
    seen_ms: findLastEventMs(chat) || null,
    hooked_ms: chat.signals.at(-1)?.atMs ?? head?.hookedMs ?? null,
    has_ended: gatherEvidence(chat).state === "ended" ? 1 : 0,
    headless: isHeadless(chat) ? 1 : 0,
    suspect: findStalls(chat).length > 0 ? 1 : 0,
    guesses: (head?.guesses ?? 0) + chat.annotations.filter(({ kind }) => kind === "guess").length,
    cost_usd: sumChatCostUsd(chat, runs) ?? head?.costUsd ?? null,
    subagents_ms: subagentsMs.length > 0 ? JSON.stringify(subagentsMs) : null,
    has_details: 0,
  };
}

/** The one place where a turn's row is worked out. `queries/views.ts` says which of its columns are public. */
function buildTurnRows(chat: Chat, locate: (turn: Turn) => number): TurnRow[] {
  // A turn that names no branch is on the last one that was named in its repository.
  const branches = new Map(chat.head?.branches);
  let version = chat.head?.version ?? null;
  return chat.turns.map((turn, index): TurnRow => {
    const { opener } = turn;
    const repository = findTurnRepository(opener.location, chat);
    if (opener.branch) branches.set(repository, opener.branch);
    version = opener.version ?? version;
    return {
      chat: chat.id,
      ordinal: (chat.head?.turns ?? 0) + index,
      location: locate(turn),
      started_at_ms: turn.startedAtMs,
      ended_at_ms: turn.endedAtMs,
      duration_ms: turnLengthMs(turn),
      trigger: turn.trigger,
      outcome: turn.outcome,
      finished: isFinished(turn) ? 1 : 0,
      model: findTurnModel(turn),
      branch: branches.get(repository) ?? null,
      version,
      tool_calls: countTurnCalls(turn),
      blocked_ms: sumApprovalWaitsMs(turn),
      phases: JSON.stringify(listPhaseChanges(turn).map(({ phase, atMs }) => [phase, atMs - turn.startedAtMs])),
    };
  });
}

function buildIntervalRows({ id, head }: Chat, intervals: readonly Interval[]): Schema["intervals"][] {
  return intervals.map((interval, index) => ({
    chat: id,
    ordinal: (head?.intervals ?? 0) + index,
    turn: (head?.turns ?? 0) + interval.turn,
    session: (head?.sessions ?? 0) + interval.session,
    waiting: interval.waiting ? 1 : 0,
    start_ms: interval.startMs,
    end_ms: interval.endMs,
    last_event_ms: interval.lastEventMs,
    messages: interval.messages,
  }));
}

/** A commit or a pull request belongs to the project of the turn that made it. */
function buildCommitRows(chat: Chat, turns: readonly TurnRow[]): Rows<"commits" | "pull_requests"> {
  const { commits, pullRequests } = listCommitsAndPullRequests(chat);
  const buildSharedColumns = ({ branch, atMs }: { branch: string | null; atMs: number }) => ({
    chat: chat.id,
    location: turns.findLast(({ started_at_ms }) => started_at_ms <= atMs)?.location ?? hashKey(locationKey(chat)),
    branch,
    at_ms: atMs,
  });
  return {
    commits: commits.map((commit, ordinal) => ({ ...buildSharedColumns(commit), ordinal, sha: commit.sha })),
    pull_requests: pullRequests.map((pull) => ({
      ...buildSharedColumns(pull),
      number: pull.number,
      opened: pull.opened ? 1 : 0,
    })),
  };
}

function buildRunRows(chat: Chat, runs: readonly Run[]): RunRow[] {
  return runs.map(({ startedAtMs, endedAtMs, costUsd }, ordinal) => ({
    chat: chat.id,
    ordinal,
    started_at_ms: startedAtMs,
    ended_at_ms: endedAtMs,
    order_ms: endedAtMs ?? findLoggedAtMs(chat),
    cost_usd: costUsd,
    wrapped_by: findWrapperId(chat, startedAtMs ?? 0),
  }));
}

/**
 * The id of the `nem run` that launched a run, as reported by the prompt hook nearest to the run's start. Null if that
 * hook reported none, or did not fire within `SAME_MOMENT_MS` of the start.
 */
function findWrapperId(chat: Chat, startedAtMs: number): string | null {
  const distanceMs = ({ atMs }: { atMs: number }): number => Math.abs(atMs - startedAtMs);
  const prompts = chat.signals.filter(({ says }) => says === "prompt");
  const [nearest] = prompts.sort((a, b) => distanceMs(a) - distanceMs(b));
  if (!nearest?.run) return null;
  return distanceMs(nearest) < SAME_MOMENT_MS ? nearest.run : null;
}
