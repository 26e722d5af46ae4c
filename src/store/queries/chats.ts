import { hashKey } from "../../core/hash.js";
import type { TimeRange } from "../../core/time/range.js";
import { SHOWN_TITLE } from "../archive/titles.js";
import type { ChatRow, Db, EtaRow } from "../schema.js";
import { anyOf, selectInBulk, upsertRows } from "../statements.js";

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

/** Oldest first. */
export async function listChats(db: Db): Promise<ChatSummary[]> {
  const chats = await selectInBulk(db, db.selectFrom("chats").select(SUMMARY_COLUMNS).select(SHOWN_TITLE.as("title")));
  return chats.sort((a, b) => (a.first_ms ?? 0) - (b.first_ms ?? 0) || (a.id < b.id ? -1 : 1));
}

/** One that comes from another store brings its key. */
export type Eta = Omit<EtaRow, "key"> & { readonly key?: number };

export function logEtas(db: Db, etas: readonly Eta[]): Promise<void> {
  return upsertRows(
    db,
    "etas",
    etas.map((eta) => ({ key: hashKey(JSON.stringify(eta)), ...eta })),
  );
}

export function listWrittenEtas(db: Db, range: TimeRange): Promise<EtaRow[]> {
  return db
    .selectFrom("etas")
    .selectAll()
    .where("written_at_ms", ">=", range.startMs)
    .where("written_at_ms", "<", range.endMs)
    .orderBy("written_at_ms")
    .execute();
}

/** Those of these chats that had ended by a time, by their own events. */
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

export async function listSuspectChats(db: Db): Promise<Set<string>> {
  return new Set((await db.selectFrom("chats").select("id").where("suspect", "=", 1).execute()).map(({ id }) => id));
}

/** What the advice on the wait ceiling, and `nem doctor`, need to know of these chats. */
export function loadChatFacts(
  db: Db,
  chats: readonly string[],
): Promise<Pick<ChatRow, "source" | "project" | "headless" | "subagents_ms" | "hooked_ms">[]> {
  const columns = ["source", "project", "headless", "subagents_ms", "hooked_ms"] as const;
  return db.selectFrom("chats").select(columns).where("id", "in", anyOf(chats)).execute();
}

export async function listGuessingChats(db: Db): Promise<Set<string>> {
  return new Set((await db.selectFrom("chats").select("id").where("guesses", ">", 0).execute()).map(({ id }) => id));
}
