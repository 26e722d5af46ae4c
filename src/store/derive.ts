/** Keeps the derived rows in step with the archive. */

import { isDeepStrictEqual } from "node:util";
import { batchesOf, type OnProgress } from "../core/batches.js";
import type { RawChat } from "../core/chat.js";
import { inheritanceOf, outlastedAmong } from "../core/forks.js";
import { groupBy } from "../core/group-by.js";
import { isOutgrown } from "../core/tail.js";
import { TABLE_THREAD } from "../core/threads.js";
import { deleteChatRows, writeChatRows, writeTailRows } from "./chat-rows.js";
import { CHATS_PER_BATCH, rawChats, storedInheritance } from "./load-chats.js";
import { unpackEvents } from "./packing.js";
import { allThreadChats, subagentIds, withAncestors } from "./read-archive.js";
import { addOpeners, chatsWithRelatives, isShared, relativesOf } from "./relatives.js";
import type { Db } from "./schema.js";
import { DERIVED_TABLES } from "./schema.js";
import { deleteMeta, getMeta, setMeta, writing } from "./statements.js";
import { addToTail, dropTails, loadTail } from "./tails.js";
import { createViews } from "./views.js";
import type { ThreadUpdate } from "./write-archive.js";

/** Raise it when the same events would give other rows. */
export const DERIVATION_VERSION = "7";

async function isDerivationCurrent(db: Db): Promise<boolean> {
  return (await getMeta(db, "derivation")) === DERIVATION_VERSION;
}

/** Rebuilds everything that is derived, if other rules made it. */
export async function refreshDerived(db: Db, onProgress?: OnProgress): Promise<void> {
  if (await isDerivationCurrent(db)) return;
  await writing(db, async () => {
    if (await isDerivationCurrent(db)) return;
    for (const table of DERIVED_TABLES) await db.deleteFrom(table).execute();
    await deleteMeta(db, "settings", "forecaster");
    await derive(db, await allThreadChats(db), onProgress);
    await createViews(db);
    await setMeta(db, "derivation", DERIVATION_VERSION);
  });
}

/** As `derive`, after these updates were written. A long chat that they only add to needs no more than its tail. */
export async function deriveAfter(
  db: Db,
  updates: readonly ThreadUpdate[],
  changed: Iterable<string>,
): Promise<number> {
  const [updatesOf, whole] = [groupBy(updates, ({ chat }) => chat), [] as string[]];
  let newTurns = 0;
  for (const id of changed) {
    const own = updatesOf.get(id);
    const added = own?.every(({ mode }) => mode === "append") ? await deriveTail(db, id, own) : null;
    if (added === null) whole.push(id);
    else newTurns += added;
  }
  return newTurns + (await derive(db, whole));
}

/** Null if it takes the whole chat. */
async function deriveTail(db: Db, id: string, added: readonly ThreadUpdate[]): Promise<number | null> {
  const tail = await loadTail(db, id, added);
  if (!tail || isOutgrown(tail) || (await subagentIds(db, [id])).size > 0) return null;
  const events = added.flatMap((update) => unpackEvents(update.events));
  // Commits and pull requests are matched over the whole chat.
  if (events.some(({ kind }) => kind === "commit" || kind === "pr") || (await isShared(db, id, events))) return null;
  await addOpeners(db, [{ id, main: events }]);
  await addToTail(db, id, added);
  return Math.max(0, await writeTailRows(db, tail, (await storedInheritance(db, [id])).get(id) ?? []));
}

/** Brings the rows of these chats, and of their forks, up to date. Returns how many turns are new. */
export async function derive(db: Db, changed: Iterable<string>, onProgress?: OnProgress): Promise<number> {
  const ids = [...(await withAncestors(db, changed))];
  const related = new Map<string, RawChat>();
  let newTurns = 0;
  for (const batch of batchesOf(ids, CHATS_PER_BATCH, ["Working out turns", onProgress])) {
    const raw = await rawChats(db, batch);
    // A table's rows are keyed by their chat, so no other can share them.
    await addOpeners(
      db,
      [...raw.values()].filter(({ primaryThread }) => primaryThread !== TABLE_THREAD),
    );
    const forks = await chatsWithRelatives(db, batch);
    for (const [id, chat] of raw) if (forks.has(id)) related.set(id, chat);
    await deleteChatRows(
      db,
      batch.filter((id) => !raw.has(id)),
    );
    newTurns += await writeChatRows(
      db,
      [...raw.values()].flatMap((chat) => (forks.has(chat.id) ? [] : { chat, inherited: [] })),
    );
  }
  return Math.max(0, newTurns + (await deriveForks(db, ids, related)));
}

/** A change to one chat can change what its relatives own. All are looked at, once, and only those that differ are written. */
async function deriveForks(db: Db, changed: readonly string[], loaded: ReadonlyMap<string, RawChat>): Promise<number> {
  const relatives = await relativesOf(db, changed);
  if (relatives.length === 0) return 0;
  const chats = [
    ...loaded.values(),
    ...(
      await rawChats(
        db,
        relatives.filter((id) => !loaded.has(id)),
      )
    ).values(),
  ];
  const hidden = new Set((await db.selectFrom("hidden_chats").select("chat").execute()).map(({ chat }) => chat));
  const [before, after] = [await storedInheritance(db, relatives), inheritanceOf(chats, hidden)];
  const outdated = chats.filter(({ id }) => loaded.has(id) || !isDeepStrictEqual(before.get(id), after.get(id)));
  const outlasted = outlastedAmong(chats);
  await dropTails(db, outlasted);
  return writeChatRows(
    db,
    outdated.map((chat) => ({ chat, inherited: after.get(chat.id) ?? [], isOutlasted: outlasted.has(chat.id) })),
  );
}
