/** The rows that say how the config has the store shown. */

import { keyOf } from "../core/hash.js";
import { derive } from "./derive.js";
import { chatsWithRelatives } from "./relatives.js";
import type { Db } from "./schema.js";
import { anyOf, deleteMeta, put, setMeta } from "./statements.js";

export async function hasUnnamedProject(db: Db, chats: Iterable<string>): Promise<boolean> {
  const named = db.selectFrom("project_names").select("location");
  const query = db
    .selectFrom("chats")
    .select("id")
    .where("id", "in", anyOf(chats))
    .where("location", "is not", null)
    .where("location", "not in", named);
  return (await query.limit(1).executeTakeFirst()) !== undefined;
}

/** How the config has the store shown. */
export type Shown = {
  /** By the key of a location. */
  readonly names: ReadonlyMap<string, string>;
  readonly hiddenChats: readonly string[];
  readonly hidesTitles: boolean;
};

export async function saveShown(db: Db, { names, hiddenChats, hidesTitles }: Shown): Promise<void> {
  await db.deleteFrom("project_names").execute();
  await put(
    db,
    "project_names",
    [...names].map(([key, name]) => ({ location: keyOf(key), name })),
  );
  await (hidesTitles ? setMeta(db, "hides titles") : deleteMeta(db, "hides titles"));
  const hidden = new Set((await db.deleteFrom("hidden_chats").returning("chat").execute()).map(({ chat }) => chat));
  await put(
    db,
    "hidden_chats",
    hiddenChats.map((chat) => ({ chat })),
  );
  const changed = [...hiddenChats.filter((chat) => !hidden.delete(chat)), ...hidden];
  if (changed.length === 0) return;
  // What the forecaster has learned from a chat cannot be taken out again.
  await deleteMeta(db, "forecaster");
  await derive(db, await chatsWithRelatives(db, changed));
}
