/** The rows that say how the config has the store shown. */

import { derive } from "./derive.js";
import { chatsWithRelatives } from "./relatives.js";
import type { Db } from "./schema.js";
import { anyOf, deleteMeta, put, setMeta } from "./statements.js";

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
  const changed = [...hiddenChats.filter((chat) => !hidden.delete(chat)), ...hidden];
  if (changed.length === 0) return;
  // What the forecaster has learned from a chat cannot be taken out again.
  await deleteMeta(db, "forecaster");
  await derive(db, await chatsWithRelatives(db, changed));
}
