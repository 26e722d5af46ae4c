/** Finds the held chats that a table gave before and has no more. */

import { inBatches } from "../../core/batches.js";
import type { TableFacts } from "../../core/tables/corrections.js";
import { findMissingChat, type MissingChat } from "../../core/tables/missing-chats.js";
import type { TableChat } from "../../core/tables/same-chat.js";
import { CHATS_PER_BATCH } from "../../store/load-chats.js";
import { packEvents, unpackEvents } from "../../store/packing.js";
import { loadThreads } from "../../store/read-archive.js";
import type { Db } from "../../store/schema.js";
import { listTableChatsDuring } from "../../store/table-chats.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import { isTableThread, unpackHeld } from "./table-placement.js";

export type Missing = MissingChat & { readonly held: TableChat };

/** `placed` are all the table's threads, under the ids that they are to be stored by. */
export async function listMissingChats(db: Db, placed: readonly ThreadUpdate[], table: TableFacts): Promise<Missing[]> {
  const present = new Set(placed.map(({ chat }) => chat));
  const absent = (await listTableChatsDuring(db, table.firstMs, table.lastMs)).filter((chat) => !present.has(chat));
  const missing: Missing[] = [];
  let newTimesMs: ReadonlySet<number> | undefined;
  for (const batch of inBatches(absent, CHATS_PER_BATCH)) {
    for (const held of await loadTableChats(db, batch)) {
      if (!held.rows.some(({ ref }) => table.ownRefs.has(ref))) continue;
      newTimesMs ??= await listNewTimes(db, placed);
      const found = findMissingChat(held, table, newTimesMs);
      if (found) missing.push({ ...found, held });
    }
  }
  return missing;
}

/**
 * The update that takes a missing chat's rows back. `like` is any thread of the same table. The chat's own thread stays,
 * with the keys of those rows, so that no merge brings them back.
 */
export function dropMissingChat({ held, rows }: Missing, like: ThreadUpdate): ThreadUpdate {
  const { id, project, cwd } = held;
  const retractedKeys = rows.map(({ key }) => key);
  return { ...like, chat: id, project, cwd, remote: null, mode: "join", events: packEvents([]), retractedKeys };
}

async function loadTableChats(db: Db, chats: readonly string[]): Promise<TableChat[]> {
  return (await loadThreads(db, chats)).filter(isTableThread).map(unpackHeld);
}

/** The times of the rows that their chats do not hold yet. */
async function listNewTimes(db: Db, placed: readonly ThreadUpdate[]): Promise<Set<number>> {
  const timesMs = new Set<number>();
  for (const batch of inBatches(placed, CHATS_PER_BATCH)) {
    const ids = batch.map(({ chat }) => chat);
    const heldRows = new Map((await loadTableChats(db, ids)).map(({ id, rows }) => [id, rows]));
    for (const { chat, events } of batch) {
      const heldTimesMs = new Set(heldRows.get(chat)?.map(({ atMs }) => atMs));
      for (const { atMs } of unpackEvents(events)) if (!heldTimesMs.has(atMs)) timesMs.add(atMs);
    }
  }
  return timesMs;
}
