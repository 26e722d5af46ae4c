/**
 * Stores samples of how much of a usage limit is used. When a chat repeats a figure, the repeats share one row, which
 * has the first and the last time that the figure was seen.
 */

import { sql } from "kysely";
import type { LimitSample } from "../../core/usage-limits.js";
import { RESET_JITTER_MS } from "../../core/usage-limits.js";
import type { Db, LimitSampleRow } from "../schema.js";
import { anyOf } from "../statements.js";

/** A sample and the chat that reported it. When that chat is excluded or forgotten, the sample is removed too. */
export type ChatLimitSample = LimitSample & { readonly chat: string };

/** Adds samples. What is stored does not depend on their order, nor on how often one is saved. */
export async function saveLimitSamples(db: Db, samples: readonly ChatLimitSample[]): Promise<void> {
  if (samples.length === 0) return;
  await sql`insert into limit_samples
      (resets_at_ms, source, limit_id, window_s, used_percent, chat, first_seen_ms, last_seen_ms)
    select value ->> 'resetsAtMs', value ->> 'source', value ->> 'limit', value ->> 'windowS', value ->> 'usedPercent',
      value ->> 'chat', value ->> 'seenAtMs', value ->> 'seenAtMs'
    from json_each(${JSON.stringify(samples)}) where true
    on conflict do update set
      first_seen_ms = min(first_seen_ms, excluded.first_seen_ms),
      last_seen_ms = max(last_seen_ms, excluded.last_seen_ms)`.execute(db);
}

export async function listLimitSamples(db: Db): Promise<ChatLimitSample[]> {
  const rows = await db.selectFrom("limit_samples").selectAll().execute();
  return rows.flatMap(unpackRow);
}

/**
 * The samples of every limit period that may not have reset yet. Samples from chats that the config hides are left out.
 */
export async function listRecentLimitSamples(db: Db, nowMs: number): Promise<LimitSample[]> {
  const rows = await db
    .selectFrom("limit_samples")
    .selectAll()
    .where("resets_at_ms", ">", nowMs - RESET_JITTER_MS)
    .where("chat", "not in", db.selectFrom("hidden_chats").select("chat"))
    .execute();
  return rows.flatMap(unpackRow);
}

export async function dropLimitSamples(db: Db, chats: readonly string[]): Promise<void> {
  if (chats.length > 0) await db.deleteFrom("limit_samples").where("chat", "in", anyOf(chats)).execute();
}

/** Expands a row into two samples, at its first and its last time, or into one if those times are equal. */
function unpackRow(row: LimitSampleRow): ChatLimitSample[] {
  return [...new Set([row.first_seen_ms, row.last_seen_ms])].map((seenAtMs) => ({
    chat: row.chat,
    source: row.source,
    limit: row.limit_id,
    windowS: row.window_s,
    usedPercent: row.used_percent,
    resetsAtMs: row.resets_at_ms,
    seenAtMs,
  }));
}
