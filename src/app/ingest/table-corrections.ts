/** A table is often typed by hand, so a row that it no longer has may have been a mistake and not old history. */

import { batchesOf } from "../../core/batches.js";
import { count } from "../../core/format.js";
import { TABLE_THREAD } from "../../core/threads.js";
import { CHATS_PER_BATCH } from "../../store/load-chats.js";
import { type Packed, unpackEvents } from "../../store/packing.js";
import { eventsByReader, eventsIn, threadsOf } from "../../store/read-archive.js";
import type { Db } from "../../store/schema.js";
import type { ThreadUpdate } from "../../store/write-archive.js";
import type { ReadResult } from "./read-file.js";

const isTable = ({ name }: ThreadUpdate): boolean => name === TABLE_THREAD;
const keysOf = (events: Packed): number[] => unpackEvents(events).map(({ key }) => key);

/** Lets a table's rows take the place of those held. A chat in `replaced` is only added to, since it may span files. */
export function replacing(result: ReadResult, replaced: Set<string>): ReadResult {
  const threads = result.threads.map((thread) => {
    if (!isTable(thread) || replaced.has(thread.chat)) return thread;
    replaced.add(thread.chat);
    return { ...thread, mode: "replace" } as const;
  });
  return { ...result, threads };
}

/** What to tell the user if the store holds rows of a table's chats that the table does not. */
export async function leftOverRows(db: Db, { threads }: ReadResult): Promise<string | null> {
  const read = new Map(threads.filter(isTable).map((thread) => [thread.chat, thread]));
  const chats = [...read.keys()];
  let rows = 0;
  for (const batch of batchesOf(chats, CHATS_PER_BATCH)) {
    for (const { chat, name, segments } of await threadsOf(db, batch)) {
      const thread = read.get(chat);
      if (name !== TABLE_THREAD || !thread) continue;
      const known = new Set([...keysOf(thread.events), ...(thread.retractedKeys ?? [])]);
      rows += eventsIn(eventsByReader(segments)).filter(({ key }) => !known.has(key)).length;
    }
  }
  if (rows === 0) return null;
  return `nem keeps ${count(rows, "row")} of its chats that it does not have. If you corrected it, import it with --replace.`;
}
