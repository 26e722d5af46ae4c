import { timedCalls } from "../core/calls.js";
import type { Chat } from "../core/chat.js";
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

function callRowsOf({ id, turns }: Chat): CallRow[] {
  return turns
    .flatMap((one, turn) => timedCalls(one).map((call) => ({ ...call, turn })))
    .map(({ call, endedAtMs, failed, turn }, ordinal) => ({
      chat: id,
      ordinal,
      turn,
      tool: call.tool,
      started_at_ms: call.atMs,
      duration_ms: endedAtMs === null ? null : endedAtMs - call.atMs,
      failed: endedAtMs === null ? null : failed ? 1 : 0,
    }));
}
