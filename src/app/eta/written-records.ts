/** Finds the records that `nem eta write` wrote. The store's log says whose each file is, and the file says the rest. */

import type { EtaRow } from "../../store/schema.js";
import type { Store } from "../store.js";
import { readWrittenRecord, STALE_AFTER_MS, type WrittenRecordFile } from "./record.js";
import { listShownEtas } from "./written.js";

/** The last write to each file that is not stale, the oldest first. */
export async function listLatestWrites(store: Store, nowMs: number): Promise<EtaRow[]> {
  const writes = await listShownEtas(store, { startMs: nowMs - STALE_AFTER_MS, endMs: Infinity });
  const latestByFile = new Map(writes.map((write) => [write.file, write]));
  return writes.filter((write) => latestByFile.get(write.file) === write);
}

/** The record that was last written for a chat, in whichever file. It takes back all earlier ones. */
export function readChatRecord(writes: readonly EtaRow[], chat: string): WrittenRecordFile | undefined {
  const latest = writes.findLast((write) => write.chat === chat);
  return latest && readWrittenRecord(latest.file);
}
