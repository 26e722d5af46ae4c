/** The samples of usage limits. A figure that one chat gives again has one row, with its first and last time. */

import { sql } from "kysely";
import { batchesOf } from "../core/batches.js";
import type { LimitSample } from "../core/usage-limits.js";
import { RESET_JITTER_MS } from "../core/usage-limits.js";
import type { Db, LimitSampleRow } from "./schema.js";
import { anyOf } from "./statements.js";

/** A sample, with the chat that gave it and that it is excluded or forgotten with. */
export type ChatLimitSample = LimitSample & { readonly chat: string };

const ROWS_PER_STATEMENT = 32;

/** The result does not depend on the order of the samples, nor on how often one is saved. */
export async function saveLimitSamples(db: Db, samples: readonly ChatLimitSample[]): Promise<void> {
  for (const some of batchesOf(packSamples(samples), ROWS_PER_STATEMENT)) {
    await db
      .insertInto("limit_samples")
      .values(some)
      .onConflict((conflict) =>
        conflict.doUpdateSet({
          first_seen_ms: sql`min(first_seen_ms, excluded.first_seen_ms)`,
          last_seen_ms: sql`max(last_seen_ms, excluded.last_seen_ms)`,
        }),
      )
      .execute();
  }
}

export async function listLimitSamples(db: Db): Promise<ChatLimitSample[]> {
  return (await db.selectFrom("limit_samples").selectAll().execute()).flatMap(unpackRow);
}

/** The samples of every period that may still be running, but for those of chats that the config hides. */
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

function packSamples(samples: readonly ChatLimitSample[]): LimitSampleRow[] {
  const rows = new Map<string, LimitSampleRow>();
  for (const { chat, source, limit, windowS, usedPercent, resetsAtMs, seenAtMs } of samples) {
    const key = [resetsAtMs, source, limit, windowS, usedPercent, chat].join("\n");
    const known = rows.get(key);
    rows.set(key, {
      resets_at_ms: resetsAtMs,
      source,
      limit_id: limit,
      window_s: windowS,
      used_percent: usedPercent,
      chat,
      first_seen_ms: Math.min(seenAtMs, known?.first_seen_ms ?? seenAtMs),
      last_seen_ms: Math.max(seenAtMs, known?.last_seen_ms ?? seenAtMs),
    });
  }
  return [...rows.values()];
}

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
