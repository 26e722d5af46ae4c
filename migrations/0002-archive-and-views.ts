import { type Kysely, type RawBuilder, sql } from "kysely";

const iso = (column: string): RawBuilder<string> =>
  sql`strftime('%Y-%m-%dT%H:%M:%fZ', ${sql.ref(column)} / 1000.0, 'unixepoch')`;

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

  // What is derived starts empty, and is rebuilt from the archive.
  ...["openers", "chats", "turns", "notes"].map((table) => sql`drop table ${sql.table(table)}`),
  sql`create table meta (name text primary key, value text not null) strict`,
  sql`create table openers (key integer not null, chat text not null, primary key (key, chat)) strict, without rowid`,
  sql`create index openers_of_chats on openers (chat)`,
  sql`create table chats (
    id text primary key, source text not null, project text, cwd text, title text, inherited text,
    first_ms integer, last_ms integer, seen_ms integer, hooked_ms integer, evidence text not null,
    headless integer not null, suspect integer not null, cost_usd real, subagents_ms text,
    settled text, has_calls integer not null) strict`,
  sql`create index recent_chats on chats (seen_ms)`,
  sql`create table turns (
    chat text not null, ordinal integer not null, started_at_ms integer not null, ended_at_ms integer not null,
    duration_ms integer, trigger text not null, outcome text not null, finished integer not null, model text,
    branch text, tool_calls integer not null, blocked_ms integer, phases text not null,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create index finished_turns on turns (ended_at_ms, started_at_ms) where finished = 1`,
  sql`create table intervals (
    chat text not null, ordinal integer not null, turn integer not null, session integer not null,
    waiting integer not null, start_ms integer not null, end_ms integer not null, last_event_ms integer not null,
    messages integer not null,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create table calls (
    chat text not null, ordinal integer not null, turn integer not null, tool text not null,
    started_at_ms integer not null, duration_ms integer, failed integer,
    primary key (chat, ordinal)) strict, without rowid`,
  sql`create table project_names (path text primary key, name text not null) strict, without rowid`,
  sql`create table hidden_chats (chat text primary key) strict, without rowid`,
  sql`create view shown_chats as
    select id, coalesce(project_names.name, '(no project)') as project, source, first_ms, last_ms, cost_usd,
      case when not exists (select 1 from meta where name = 'hides titles') then title end as title
    from chats left join project_names on project_names.path = chats.project
    where first_ms is not null and id not in hidden_chats`,

  // The public views.
  sql`create view nem_chats as
    select id as chat, project, source, title,
      (select total(end_ms - start_ms) from intervals where chat = id) / 1000.0 as active_s,
      (select total(end_ms - start_ms) from intervals where chat = id and not waiting) / 1000.0 as agent_s,
      (select total(end_ms - start_ms) from intervals where chat = id and waiting) / 1000.0 as human_s,
      ${iso("first_ms")} as first, ${iso("last_ms")} as last,
      (select count(*) from turns where chat = id) as turns,
      (select count(*) from turns where chat = id and finished) as finished_turns,
      cost_usd
    from shown_chats`,
  sql`create view nem_turns as
    select chat, project, source, model, ${iso("started_at_ms")} as started_at, duration_ms / 1000.0 as duration_s,
      blocked_ms / 1000.0 as blocked_s, trigger, outcome, tool_calls, branch, finished
    from turns join shown_chats on id = chat`,
  sql`create view nem_intervals as
    select chat, project, case when waiting then 'human' else 'agent' end as who,
      ${iso("start_ms")} as started_at, ${iso("end_ms")} as ended_at, (end_ms - start_ms) / 1000.0 as duration_s
    from intervals join shown_chats on id = chat
    where end_ms > start_ms`,
  sql`create view nem_calls as
    select chat, project, tool, ${iso("started_at_ms")} as started_at, duration_ms / 1000.0 as duration_s, failed
    from calls join shown_chats on id = chat`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await statement.execute(db);
}
