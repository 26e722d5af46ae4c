/** Lists of chats and of their headless runs, before any target or filter is applied. */

import type { ChatRow, Db, RunRow } from "../schema.js";
import { anyOf, selectInBulk } from "../statements.js";
import { SHOWN_TITLE } from "./selection.js";

const SUMMARY_COLUMNS = [
  "id",
  "source",
  "project",
  "cwd",
  "remote",
  "location",
  "first_ms",
  "last_ms",
  "seen_ms",
  "cost_usd",
  "headless",
] as const;

export type ChatSummary = Pick<ChatRow, (typeof SUMMARY_COLUMNS)[number] | "title">;

/** Every chat, hidden ones too, oldest first. */
export async function listChats(db: Db): Promise<ChatSummary[]> {
  const chats = await selectInBulk(db, db.selectFrom("chats").select(SUMMARY_COLUMNS).select(SHOWN_TITLE.as("title")));
  return chats.sort((a, b) => (a.first_ms ?? 0) - (b.first_ms ?? 0) || (a.id < b.id ? -1 : 1));
}

/** Those of the given chats whose own events show that they had ended by `byMs`. */
export async function listEndedChats(db: Db, chats: Iterable<string>, byMs: number): Promise<Set<string>> {
  const rows = await db
    .selectFrom("chats")
    .select("id")
    .where("id", "in", anyOf(chats))
    .where("has_ended", "=", 1)
    .where("seen_ms", "<=", byMs)
    .execute();
  return new Set(rows.map(({ id }) => id));
}

/** The chats in which a run may have stalled, or will count as stalled if nothing more is written. */
export async function listSuspectChats(db: Db): Promise<Set<string>> {
  const rows = await db.selectFrom("chats").select("id").where("suspect", "=", 1).execute();
  return new Set(rows.map(({ id }) => id));
}

/**
 * The columns of these chats that are needed by `nem doctor`, and by the advice on Claude Code's wait ceiling (its time
 * limit for background work).
 */
export function loadChatFacts(
  db: Db,
  chats: readonly string[],
): Promise<Pick<ChatRow, "source" | "project" | "headless" | "subagents_ms" | "hooked_ms">[]> {
  const columns = ["source", "project", "headless", "subagents_ms", "hooked_ms"] as const;
  return db.selectFrom("chats").select(columns).where("id", "in", anyOf(chats)).execute();
}

/** The chats in whose replies the agent guessed how long it would take. */
export async function listGuessingChats(db: Db): Promise<Set<string>> {
  const rows = await db.selectFrom("chats").select("id").where("guesses", ">", 0).execute();
  return new Set(rows.map(({ id }) => id));
}

/** The headless runs of the given chats, oldest first. */
export async function listRuns(db: Db, chats: Iterable<string>): Promise<RunRow[]> {
  const query = db
    .selectFrom("runs")
    .select(["chat", "ordinal", "started_at_ms", "ended_at_ms", "order_ms", "cost_usd", "wrapped_by"])
    .where("chat", "in", anyOf(chats));
  const rows = await selectInBulk(db, query);
  return rows.sort((a, b) => a.order_ms - b.order_ms || a.ordinal - b.ordinal);
}
