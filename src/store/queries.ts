import type { SelectQueryBuilder } from "kysely";
import { keyOf } from "../core/hash.js";
import { PHASES, type PhaseEntry } from "../core/phases.js";
import type { Evidence } from "../core/status/evidence.js";
import type { TimeRange } from "../core/time-range.js";
import type { ChatRow, Db, EtaRow, Schema, TurnRow } from "./schema.js";
import { anyOf, inBulk, put } from "./statements.js";

export type ChatSummary = Pick<
  ChatRow,
  | "id"
  | "source"
  | "project"
  | "cwd"
  | "remote"
  | "title"
  | "first_ms"
  | "last_ms"
  | "seen_ms"
  | "cost_usd"
  | "headless"
>;

/** Oldest first. */
export async function listChats(db: Db): Promise<ChatSummary[]> {
  const chats = await inBulk(
    db,
    db
      .selectFrom("chats")
      .select([
        "id",
        "source",
        "project",
        "cwd",
        "remote",
        "title",
        "first_ms",
        "last_ms",
        "seen_ms",
        "cost_usd",
        "headless",
      ]),
  );
  return chats.sort((a, b) => (a.first_ms ?? 0) - (b.first_ms ?? 0) || (a.id < b.id ? -1 : 1));
}

function turnsIn(db: Db, chats: readonly string[]): SelectQueryBuilder<Schema, "turns", object> {
  return db.selectFrom("turns").where("chat", "in", anyOf(chats)).orderBy("chat").orderBy("ordinal");
}

/** The named columns of these chats' turns, by chat and in order. */
export async function turnsByChat<Column extends keyof TurnRow>(
  db: Db,
  chats: readonly string[],
  columns: readonly Column[],
): Promise<Map<string, Pick<TurnRow, Column>[]>> {
  const rows = await turnsIn(db, chats)
    .select(["chat", ...columns])
    .$castTo<Pick<TurnRow, Column | "chat">>()
    .execute();
  const byChat = new Map(chats.map((chat): [string, Pick<TurnRow, Column>[]] => [chat, []]));
  for (const row of rows) byChat.get(row.chat)?.push(row);
  return byChat;
}

/** These chats' turns that start in a range, oldest first. */
export function streamTurns(db: Db, chats: readonly string[], range: TimeRange): AsyncIterable<TurnRow> {
  return turnsIn(db, chats)
    .selectAll()
    .where("started_at_ms", ">=", range.startMs)
    .where("started_at_ms", "<", range.endMs)
    .clearOrderBy()
    .orderBy("started_at_ms")
    .orderBy("chat")
    .stream();
}

/** When a stored turn first entered each of its phases, in that order. */
export function phaseEntries(turn: Pick<TurnRow, "phases" | "started_at_ms">): PhaseEntry[] {
  const offsetsMs: Record<string, number> = JSON.parse(turn.phases);
  return Object.entries(offsetsMs).flatMap(([name, offsetMs]) =>
    PHASES.filter((phase) => phase === name).map((phase) => ({ phase, atMs: turn.started_at_ms + offsetMs })),
  );
}

/** One that comes from another store brings its key. */
export type Eta = Omit<EtaRow, "key"> & { readonly key?: number };

export function logEtas(db: Db, etas: readonly Eta[]): Promise<void> {
  return put(
    db,
    "etas",
    etas.map((eta) => ({ key: keyOf(JSON.stringify(eta)), ...eta })),
  );
}

export function etasWritten(db: Db, range: TimeRange): Promise<EtaRow[]> {
  return db
    .selectFrom("etas")
    .selectAll()
    .where("written_at_ms", ">=", range.startMs)
    .where("written_at_ms", "<", range.endMs)
    .orderBy("written_at_ms")
    .execute();
}

/** The chats that were seen since a time and are not hidden, the latest first. */
export async function chatsSeenSince(
  db: Db,
  sinceMs: number,
): Promise<{ id: string; project: string | null; evidence: Evidence }[]> {
  const rows = await db
    .selectFrom("chats")
    .leftJoin("project_names", "project_names.location", "chats.location")
    .select(["id", "name as project", "evidence"])
    .where("seen_ms", ">=", sinceMs)
    .where("id", "not in", db.selectFrom("hidden_chats").select("chat"))
    .orderBy("seen_ms", "desc")
    .execute();
  return rows.map((row) => ({ ...row, evidence: JSON.parse(row.evidence) }));
}

export async function suspectChats(db: Db): Promise<Set<string>> {
  return new Set((await db.selectFrom("chats").select("id").where("suspect", "=", 1).execute()).map(({ id }) => id));
}

/** What the advice on the wait ceiling, and `nem doctor`, need to know of these chats. */
export function chatFacts(
  db: Db,
  chats: readonly string[],
): Promise<Pick<ChatRow, "source" | "project" | "headless" | "subagents_ms" | "hooked_ms">[]> {
  const columns = ["source", "project", "headless", "subagents_ms", "hooked_ms"] as const;
  return db.selectFrom("chats").select(columns).where("id", "in", anyOf(chats)).execute();
}

export async function distinctOfTurns(
  db: Db,
  column: "model" | "branch",
  chats?: readonly string[],
): Promise<string[]> {
  const rows = await (chats ? turnsIn(db, chats).clearOrderBy() : db.selectFrom("turns"))
    .select(column)
    .distinct()
    .execute();
  return rows.flatMap((row) => row[column] ?? []);
}

export function turnsWith(
  db: Db,
  models: readonly string[] | undefined,
  branch: string | undefined,
): Promise<Pick<TurnRow, "chat" | "ordinal">[]> {
  const all = db.selectFrom("turns").select(["chat", "ordinal"]);
  const ofModels = models ? all.where("model", "in", anyOf(models)) : all;
  return (branch === undefined ? ofModels : ofModels.where("branch", "=", branch)).execute();
}

export async function guessingChats(db: Db): Promise<Set<string>> {
  return new Set((await db.selectFrom("chats").select("id").where("guesses", ">", 0).execute()).map(({ id }) => id));
}
