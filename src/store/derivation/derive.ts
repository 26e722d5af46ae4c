/**
 * Keeps the derived rows in step with the archive: for a chat's tail, for whole chats and their forks, or for
 * everything.
 */

import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import type { RawChat } from "../../core/chat.js";
import { groupBy, inBatches, type OnProgress } from "../../core/collections.js";
import { assignSharedHistory, findOutlastedChats } from "../../core/forks.js";
import { hashKey } from "../../core/hash.js";
import { isOutgrown } from "../../core/tail.js";
import { threadTraits } from "../../core/thread-traits.js";
import type { Caps } from "../../core/time/span.js";
import { CHATS_PER_BATCH, loadInheritance, loadRawChats } from "../archive/load-chats.js";
import { addAncestorChats, findSubagentIds, listArchivedChats } from "../archive/read-threads.js";
import type { ThreadUpdate } from "../archive/write-threads.js";
import { listCreateStatements } from "../derived-tables.js";
import { inWriteTransaction } from "../driver.js";
import { unpackEvents } from "../packing.js";
import { createViews, VIEW_COLUMNS } from "../queries/views.js";
import type { Db } from "../schema.js";
import { LASTING_TABLES } from "../schema.js";
import { deleteMeta, getMeta, getStoredCaps, setMeta } from "../statements.js";
import { deleteChatRows, writeChatRows, writeTailRows } from "./chat-rows.js";
import { addOpeners, findChatsWithRelatives, listRelatives, opensSharedTurn } from "./relatives.js";
import { addToTail, dropTails, loadTail } from "./tails.js";

/**
 * Raise this number when a change to the code makes the same events give different rows or views. A change to a table's
 * columns is detected without it.
 */
export const DERIVATION_VERSION = "11";

export async function isDerivationCurrent(db: Db, caps: Caps): Promise<boolean> {
  return (await getMeta(db, "derivation")) === hashDerivation() && isDeepStrictEqual(await getStoredCaps(db), caps);
}

function hashDerivation(): string {
  const definitions = [DERIVATION_VERSION, ...listCreateStatements(), ...Object.values(VIEW_COLUMNS).flat()];
  return String(hashKey(definitions.join("\n")));
}

/**
 * Rebuilds all derived tables and views if they were made by another version of the rules, or under other time caps.
 */
export async function refreshDerived(db: Db, caps: Caps, onProgress?: OnProgress): Promise<void> {
  if (await isDerivationCurrent(db, caps)) return;
  await inWriteTransaction(db, async () => {
    // Another process may have rebuilt it all while this one waited for the lock.
    if (await isDerivationCurrent(db, caps)) return;
    for (const table of await listDerivedTables(db)) await sql`drop table ${sql.table(table)}`.execute(db);
    for (const statement of listCreateStatements()) await sql.raw(statement).execute(db);
    await createViews(db);
    await deleteMeta(db, "settings", "forecaster");
    await setMeta(db, "derivation", hashDerivation());
    await setMeta(db, "caps", JSON.stringify(caps));
    await deriveChats(db, await listArchivedChats(db), onProgress);
  });
}

/** The derived tables in the database file, whichever release made them. */
export async function listDerivedTables(db: Db): Promise<string[]> {
  const query = sql<{ name: string }>`select name from sqlite_schema where type = 'table' and name not like 'sqlite%'`;
  const { rows } = await query.execute(db);
  return rows.map(({ name }) => name).filter((name) => !LASTING_TABLES.includes(name));
}

/** Like `deriveChats`, but a long chat that the updates only append to is derived from its tail. */
export async function deriveAfterUpdates(
  db: Db,
  updates: readonly ThreadUpdate[],
  changed: Iterable<string>,
): Promise<number> {
  const updatesByChat = groupBy(updates, ({ chat }) => chat);
  const wholeChats: string[] = [];
  let newTurns = 0;
  for (const id of changed) {
    const own = updatesByChat.get(id);
    const isOnlyAppended = own?.every(({ mode }) => mode === "append");
    const addedTurns = own && isOnlyAppended ? await deriveTail(db, id, own) : null;
    if (addedTurns === null) wholeChats.push(id);
    else newTurns += addedTurns;
  }
  return newTurns + (await deriveChats(db, wholeChats));
}

/**
 * Derives appended events from the chat's tail. Returns how many turns are new, or null if the whole chat is needed.
 */
async function deriveTail(db: Db, id: string, added: readonly ThreadUpdate[]): Promise<number | null> {
  const tail = await loadTail(db, id, added);
  if (!tail || isOutgrown(tail)) return null;
  const subagentIds = await findSubagentIds(db, [id]);
  if (subagentIds.size > 0) return null;
  // A hook can be the first to report a chat's location. That changes the location of the turns before the tail too, so
  // the whole chat is needed.
  const stored = await db.selectFrom("chats").select(["project", "remote"]).where("id", "=", id).executeTakeFirst();
  if (stored?.project !== tail.project || stored.remote !== tail.remote) return null;
  const events = added.flatMap((update) => unpackEvents(update.events));
  // Commits and pull requests are matched over the whole chat.
  if (events.some(({ kind }) => kind === "commit" || kind === "pr")) return null;
  if (await opensSharedTurn(db, id, events)) return null;

  await addOpeners(db, [{ id, main: events }]);
  await addToTail(db, id, added);
  const inheritance = await loadInheritance(db, [id]);
  return Math.max(0, await writeTailRows(db, tail, inheritance.get(id) ?? []));
}

/** Brings the rows of these chats, and of their forks, up to date. Returns how many turns are new. */
export async function deriveChats(db: Db, changed: Iterable<string>, onProgress?: OnProgress): Promise<number> {
  const ids = [...(await addAncestorChats(db, changed))];
  const changedForks = new Map<string, RawChat>();
  let newTurns = 0;
  for (const batch of inBatches(ids, CHATS_PER_BATCH, ["Working out turns", onProgress])) {
    const raw = await loadRawChats(db, batch);
    const shareable = [...raw.values()].filter(({ primaryThread }) => threadTraits(primaryThread).canBeForked);
    await addOpeners(db, shareable);

    const goneIds = batch.filter((id) => !raw.has(id));
    await deleteChatRows(db, goneIds);

    // Chats with forks are derived last, once every batch has added its rows to `openers`, by which forks are matched.
    const forkIds = await findChatsWithRelatives(db, batch);
    const unrelated = [];
    for (const [id, chat] of raw) {
      if (forkIds.has(id)) changedForks.set(id, chat);
      else unrelated.push({ chat, inherited: [] });
    }
    newTurns += await writeChatRows(db, unrelated);
  }
  return Math.max(0, newTurns + (await deriveForks(db, ids, changedForks)));
}

/**
 * Derives the chats that share history with the changed ones, since a change to one fork can change which turns the
 * others own. `loaded` has the changed forks, which are always rewritten. Any other relative is rewritten only if the
 * part of the history that it owns has changed.
 */
async function deriveForks(db: Db, changed: readonly string[], loaded: ReadonlyMap<string, RawChat>): Promise<number> {
  const relatives = await listRelatives(db, changed);
  if (relatives.length === 0) return 0;
  const unloadedIds = relatives.filter((id) => !loaded.has(id));
  const others = await loadRawChats(db, unloadedIds);
  const chats = [...loaded.values(), ...others.values()];
  const hiddenRows = await db.selectFrom("hidden_chats").select("chat").execute();
  const hidden = new Set(hiddenRows.map(({ chat }) => chat));

  const before = await loadInheritance(db, relatives);
  const after = assignSharedHistory(chats, hidden);
  const outdated = chats.filter(({ id }) => loaded.has(id) || !isDeepStrictEqual(before.get(id), after.get(id)));
  const outlasted = findOutlastedChats(chats);
  await dropTails(db, outlasted);
  return writeChatRows(
    db,
    outdated.map((chat) => ({ chat, inherited: after.get(chat.id) ?? [], isOutlasted: outlasted.has(chat.id) })),
  );
}
