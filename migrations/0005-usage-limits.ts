import { type Kysely, sql } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  // The key begins with the reset, so that the periods which are still running lie together at the table's end.
  await sql`create table limit_samples (
    resets_at_ms integer not null,
    source text not null,
    limit_id text not null,
    window_s integer not null,
    used_percent real not null,
    chat text not null,
    first_seen_ms integer not null,
    last_seen_ms integer not null,
    primary key (resets_at_ms, source, limit_id, window_s, used_percent, chat)
  ) strict, without rowid`.execute(db);
}
