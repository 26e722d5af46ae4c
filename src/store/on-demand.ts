/** Rows that would slow every import and hook by a fifth, and so are made only for whoever wants them. */

import { batchesOf, type OnProgress } from "../core/batches.js";
import { actionRowsOf } from "./action-rows.js";
import { callRowsOf } from "./call-rows.js";
import { CHATS_PER_BATCH, loadChats } from "./load-chats.js";
import { profileRowsOf } from "./profile-rows.js";
import type { Db } from "./schema.js";
import { anyOf, put, writing } from "./statements.js";

const ROWS_OF = { actions: actionRowsOf, calls: callRowsOf, profiles: profileRowsOf };

/** Brings a table up to date for these chats, or for all. */
export async function fill(
  { db, onProgress }: { readonly db: Db; readonly onProgress?: OnProgress | undefined },
  table: keyof typeof ROWS_OF,
  chats?: readonly string[],
): Promise<void> {
  const isCurrent = `has_${table}` as const;
  const all = db.selectFrom("chats").select("id").where(isCurrent, "=", 0);
  const stale = (await (chats ? all.where("id", "in", anyOf(chats)) : all).execute()).map(({ id }) => id);
  for (const ids of batchesOf(stale, CHATS_PER_BATCH, [`Working out ${table}`, onProgress])) {
    await writing(db, async () => {
      await db.deleteFrom(table).where("chat", "in", anyOf(ids)).execute();
      for await (const chat of loadChats(db, ids)) await put(db, table, ROWS_OF[table](chat));
      await db.updateTable("chats").set(isCurrent, 1).where("id", "in", anyOf(ids)).execute();
    });
  }
}
