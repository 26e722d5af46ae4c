import { sql } from "kysely";
import type { ReplyLengths } from "../core/causes/replies.js";
import { replyLengthsOf } from "../core/causes/replies.js";
import { segmentsOf } from "../core/causes/segments.js";
import type { PackedSegments } from "../core/causes/timeline.js";
import { CauseTimeline, packSegments } from "../core/causes/timeline.js";
import type { Timings } from "../core/causes/timings.js";
import { timingsOf } from "../core/causes/timings.js";
import { factsOfTurns } from "../core/causes/turn-facts.js";
import type { Chat } from "../core/chat.js";
import { intervalsOf } from "../core/intervals.js";
import { DEFAULT_CAPS } from "../core/span.js";
import { TABLE_THREAD } from "../core/threads.js";
import type { Db, ProfileRow } from "./schema.js";
import { anyOf } from "./statements.js";

export function profileRowsOf(chat: Chat): ProfileRow[] {
  const timeline = new CauseTimeline(chat.primaryThread === TABLE_THREAD);
  const turns = factsOfTurns(chat).map((facts) => {
    const [{ startedAtMs }, segments] = [facts.turn, segmentsOf(facts)];
    const packed = packSegments(segments);
    timeline.addTurn(startedAtMs, packed);
    return { startedAtMs, packed, timings: timingsOf(facts, segments), replies: replyLengthsOf(facts) };
  });
  const causesMs = timeline.byTurn(turns.length, intervalsOf(chat.spanEvents(), DEFAULT_CAPS));
  return turns.map(({ startedAtMs, packed, timings, replies }, ordinal) => ({
    chat: chat.id,
    ordinal,
    started_at_ms: startedAtMs,
    segments: JSON.stringify(packed),
    causes_ms: JSON.stringify(causesMs[ordinal]),
    timings: JSON.stringify(timings),
    replies: JSON.stringify(replies),
  }));
}

type Columns = { segments: PackedSegments; timings: Timings; replies: ReplyLengths };

/** One column of each of these chats' turns, in order. A chat's rows come over as one value, which is quicker. */
export async function* profilesOf<Column extends keyof Columns>(
  db: Db,
  chats: readonly string[],
  column: Column,
): AsyncGenerator<[chat: string, turns: [startedAtMs: number, value: Columns[Column]][]]> {
  const { rows } = await sql<{ chat: string; list: string }>`
    select chat, group_concat(printf('[%d,%s]', started_at_ms, ${sql.ref(column)}), ',' order by ordinal) as list
    from profiles where chat in ${anyOf(chats)} group by chat`.execute(db);
  for (const { chat, list } of rows) yield [chat, JSON.parse(`[${list}]`)];
}
