/** Lists of chats and of their headless runs, before any target or filter is applied. */

import { type RawBuilder, sql } from "kysely";
import { groupBy } from "../../core/collections.js";
import type { ChatRow, Db, RunRow } from "../schema.js";
import { anyOf, selectInBulk } from "../statements.js";
import { matchingTurns, type Selection, SHOWN_TITLE } from "./selection.js";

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

export type ChatSummary = Pick<ChatRow, (typeof SUMMARY_COLUMNS)[number] | "title"> & {
  /** The chat's last branch, and the hash of its last commit, in the project in which it began. */
  readonly branch: string | null;
  readonly commit: string | null;
};

/** A column's last value among a chat's rows. Rows in another project are left out, since it may be excluded. */
function selectLastInOwnProject(table: "turns" | "commits", column: "branch" | "sha"): RawBuilder<string | null> {
  return sql`(
    select ${sql.ref(column)} from ${sql.table(table)} as own
    where own.chat = chats.id and ${sql.ref(column)} is not null and (
      own.location = chats.location
      or (select name from projects where location = own.location)
        = (select name from projects where location = chats.location))
    order by own.ordinal desc limit 1)`;
}

/** Every chat, hidden ones too, oldest first. */
export async function listChats(db: Db): Promise<ChatSummary[]> {
  const query = db
    .selectFrom("chats")
    .select(SUMMARY_COLUMNS)
    .select([
      SHOWN_TITLE.as("title"),
      selectLastInOwnProject("turns", "branch").as("branch"),
      selectLastInOwnProject("commits", "sha").as("commit"),
    ]);
  const chats = await selectInBulk(db, query);
  return chats.sort((a, b) => (a.first_ms ?? 0) - (b.first_ms ?? 0) || (a.id < b.id ? -1 : 1));
}

/** Where every chat began, hidden ones too, oldest first. */
export function listChatLocations(db: Db): Promise<Pick<ChatRow, "id" | "project" | "cwd" | "remote" | "location">[]> {
  const query = db.selectFrom("chats").select(["id", "project", "cwd", "remote", "location"]);
  return query.orderBy("first_ms").orderBy("id").execute();
}

/** The branches of the matching turns, by chat, in the order of their first use. */
export async function listBranchesByChat(db: Db, selection: Selection): Promise<Map<string, string[]>> {
  const rows = await matchingTurns(db, selection)
    .select(["turns.chat", "turns.branch"])
    .where("turns.branch", "is not", null)
    .$narrowType<{ branch: string }>()
    .groupBy(["turns.chat", "turns.branch"])
    .orderBy(({ fn }) => fn.min("turns.ordinal"))
    .execute();
  const byChat = groupBy(rows, ({ chat }) => chat);
  return new Map([...byChat].map(([chat, own]) => [chat, own.map(({ branch }) => branch)]));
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
