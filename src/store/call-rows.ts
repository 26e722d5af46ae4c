import { segmentsOf } from "../core/causes/segments.js";
import { askerIn, commandOf } from "../core/causes/timings.js";
import { factsOfTurns } from "../core/causes/turn-facts.js";
import type { Chat } from "../core/chat.js";
import { groupBy } from "../core/group-by.js";
import { sum } from "../core/quantiles.js";
import { CHATS_PER_BATCH, loadChats } from "./load-chats.js";
import type { CallRow, Db } from "./schema.js";
import { anyOf, put, writing } from "./statements.js";

/** Calls outnumber turns by more than ten to one, so an import leaves their rows to whoever wants them. */
export async function fillCalls(db: Db): Promise<void> {
  const stale = db.selectFrom("chats").select("id").where("has_calls", "=", 0).limit(CHATS_PER_BATCH);
  while (await stale.executeTakeFirst()) {
    await writing(db, async () => {
      const ids = (await stale.execute()).map(({ id }) => id);
      await db.deleteFrom("calls").where("chat", "in", anyOf(ids)).execute();
      for await (const chat of loadChats(db, ids)) await put(db, "calls", callRowsOf(chat));
      await db.updateTable("chats").set({ has_calls: 1 }).where("id", "in", anyOf(ids)).execute();
    });
  }
}

export function callRowsOf(chat: Chat): CallRow[] {
  let ordinal = 0;
  return factsOfTurns(chat).flatMap((facts, turn) => {
    const waits = groupBy(segmentsOf(facts), (segment) => askerIn(segment, facts.calls));
    return facts.calls.map((run): CallRow => {
      const { call, endedAtMs, result, ranMs } = run;
      return {
        chat: chat.id,
        ordinal: ordinal++,
        turn,
        tool: call.tool,
        command: commandOf(call) ?? null,
        started_at_ms: call.atMs,
        duration_ms: endedAtMs === null ? null : endedAtMs - call.atMs,
        ran_ms: ranMs,
        approval_ms: sum(waits.get(run)?.map(({ startMs, endMs }) => endMs - startMs) ?? []),
        failed: result && (result.failed ? 1 : 0),
      };
    });
  });
}
