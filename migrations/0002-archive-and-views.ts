import { type Kysely, sql } from "kysely";

/** `src/store/schema.ts` says what each column means. */
const STATEMENTS = [
  // The archive. Each thread's events become its first segment, byte for byte.
  sql`create table segments (
    chat text not null, name text not null, reader integer not null, ordinal integer not null,
    format integer not null, events blob not null,
    primary key (chat, name, reader, ordinal)) strict`,
  sql`insert into segments select chat, name, 1, 0, 1, events from threads`,
  sql`alter table threads drop column events`,
  sql`alter table threads add column cwd text`,
  sql`alter table threads add column remote integer`,
  sql`alter table threads add column retracted text`,
  // A file's cursor remembers where its chat began.
  sql`update threads set cwd = (
    select memory.value from files, json_each(files.cursor, '$.memory') as memory
    where files.chat = threads.chat and memory.key = 'cwd ' || threads.chat
      and coalesce(files.cursor ->> '$.memory.agent', files.cursor ->> '$.memory.thread', '') = '') where name = '' and project is not null`,
  sql`alter table etas add column guess_ms integer`,
  sql`create table wrapped_runs (
    id text primary key, project text, cwd text, started_at_ms integer not null, run text not null) strict`,

  // What is derived starts empty, and is rebuilt from the archive.
  ...["openers", "chats", "turns", "notes"].map((table) => sql`drop table ${sql.table(table)}`),
  sql`create table meta (name text primary key, value text not null) strict`,
  sql`create table openers (key integer not null, chat text not null, primary key (key, chat)) strict, without rowid`,
  sql`create index openers_of_chats on openers (chat)`,
  sql`create table chats (
    id text primary key, source text not null, project text, cwd text, remote integer, location integer, title text, inherited text,
    first_ms integer, last_ms integer, seen_ms integer, hooked_ms integer, evidence text not null,
    headless integer not null, suspect integer not null, guesses integer not null, cost_usd real, subagents_ms text,
    has_profiles integer not null, has_calls integer not null, has_actions integer not null) strict`,
  sql`create index recent_chats on chats (seen_ms)`,
  sql`create table turns (
    chat text not null, ordinal integer not null, started_at_ms integer not null, ended_at_ms integer not null,
    duration_ms integer, trigger text not null, outcome text not null, finished integer not null, model text,
    branch text, version text, tool_calls integer not null, blocked_ms integer, phases text not null,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create index finished_turns on turns (ended_at_ms, started_at_ms) where finished = 1`,
  sql`create table intervals (
    chat text not null, ordinal integer not null, turn integer not null, session integer not null,
    waiting integer not null, start_ms integer not null, end_ms integer not null, last_event_ms integer not null,
    messages integer not null,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create table runs (
    chat text not null, ordinal integer not null, started_at_ms integer, ended_at_ms integer, order_ms integer not null,
    cost_usd real, wrapped_by text, primary key (chat, ordinal)) strict, without rowid`,
  sql`create table commits (
    chat text not null, ordinal integer not null, sha text not null, branch text, at_ms integer not null,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create table pull_requests (
    chat text not null, number integer not null, branch text, opened integer not null, at_ms integer not null,
    primary key (chat, number)) strict, without rowid`,
  sql`create table profiles (
    chat text not null, ordinal integer not null, started_at_ms integer not null, segments text not null,
    causes_ms text not null, timings text not null, replies text not null, primary key (chat, ordinal)) strict`,
  sql`create table calls (
    chat text not null, ordinal integer not null, turn integer not null, tool text not null,
    command text, started_at_ms integer not null, duration_ms integer, ran_ms integer,
    approval_ms integer not null, failed integer,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create table actions (chat text not null, at_ms integer not null, primary key (chat, at_ms)) strict, without rowid`,
  sql`create table heads (chat text primary key, head text not null, marks blob not null) strict`,
  sql`create table tails (
    chat text not null, ordinal integer not null, name text not null, events blob not null,
    primary key (chat, ordinal)) strict`,
  sql`create table replays (
    until_ms integer primary key, fingerprint integer not null, state text, forecasts blob not null) strict`,
  sql`create table project_names (location integer primary key, name text not null) strict`,
  sql`create table excluded (key integer primary key) strict`,
  sql`create table hidden_chats (chat text primary key) strict, without rowid`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
