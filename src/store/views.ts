/** What the public views need beside the rows that every import derives. */

import { timedCalls } from "../core/calls.js";
import type { Chat } from "../core/chat.js";
import { CHATS_PER_BATCH, loadChats } from "./load-chats.js";
import type { CallRow, Db } from "./schema.js";
import { anyOf, deleteMeta, put, setMeta, writing } from "./statements.js";

export async function hasUnnamedProject(db: Db, chats: Iterable<string>): Promise<boolean> {
  const named = db.selectFrom("project_names").select("path");
  const query = db
    .selectFrom("chats")
    .select("id")
    .where("id", "in", anyOf(chats))
    .where("project", "is not", null)
    .where("project", "not in", named);
  return (await query.limit(1).executeTakeFirst()) !== undefined;
}

/** How the config has the store shown. */
export type Shown = {
  /** By recorded repository. */
  readonly names: ReadonlyMap<string, string>;
  readonly hiddenChats: readonly string[];
  readonly hidesTitles: boolean;
};

export async function saveShown(db: Db, { names, hiddenChats, hidesTitles }: Shown): Promise<void> {
  await db.deleteFrom("project_names").execute();
  await put(
    db,
    "project_names",
    [...names].map(([path, name]) => ({ path, name })),
  );
  await (hidesTitles ? setMeta(db, "hides titles") : deleteMeta(db, "hides titles"));
  const hidden = new Set((await db.deleteFrom("hidden_chats").returning("chat").execute()).map(({ chat }) => chat));
  await put(
    db,
    "hidden_chats",
    hiddenChats.map((chat) => ({ chat })),
  );
  // What it has learned from a chat cannot be taken out again.
  if (hidden.size !== hiddenChats.length || hiddenChats.some((chat) => !hidden.has(chat)))
    await deleteMeta(db, "forecaster");
}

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
