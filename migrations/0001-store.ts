import { type Kysely, sql } from "kysely";

/** `src/store/schema.ts` says what each column means. */
const STATEMENTS = [
  sql`create table threads (
    chat text not null, name text not null, source text not null,
    project text, title text, fork integer not null, events blob not null,
    primary key (chat, name)) strict`,
  sql`create index subagent_threads on threads (name, chat)`,
  sql`create table etas (
    file text not null, written_at_ms integer not null, chat text, project text,
    state text not null, phase text not null, min_ms integer, max_ms integer, basis text,
    key integer primary key) strict`,
  sql`create index recent_etas on etas (written_at_ms)`,
  sql`create table folders (path text primary key, hints text not null) strict, without rowid`,
  sql`create table forgotten (key integer primary key) strict`,
  sql`create table files (
    path text primary key, stamp text not null, source text, chat text, reader text not null,
    cursor text, hints text, problem text, skipped_lines integer not null) strict`,
  sql`create index files_of_chats on files (chat)`,
  sql`create table openers (key integer not null, chat text not null, primary key (key, chat)) strict, without rowid`,
  sql`create table chats (
    id text primary key, source text not null, project text, title text, inherits text,
    first_ms integer, last_ms integer, seen_ms integer, state text, state_ms integer,
    hooked_ms integer, headless integer not null, suspect integer not null, cost_usd real, subagents_ms text,
    roll_up blob not null) strict`,
  sql`create index recent_chats on chats (seen_ms)`,
  sql`create table turns (
    chat text not null, ordinal integer not null, started_at_ms integer not null, ended_at_ms integer not null,
    trigger text not null, outcome text not null, finished integer not null, model text, branch text,
    tool_calls integer not null, blocked_ms integer, phases text not null,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create index finished_turns on turns (ended_at_ms, started_at_ms) where finished = 1`,
  sql`create table notes (name text primary key, value text not null) strict`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
