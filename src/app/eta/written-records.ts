/** Finds the records that `nem eta write` wrote. The store's log says whose each file is, and the file says the rest. */

import type { Written } from "../../core/status/written.js";
import type { EtaRow } from "../../store/schema.js";
import type { Store } from "../store.js";
import { type EtaRecord, isKeptByHook, readRecord, STALE_AFTER_MS } from "./record.js";
import { shownEtas } from "./written.js";

export type WrittenRecord = Written & { readonly file: string; readonly record: EtaRecord };

/** The last write to each file that is not stale, the oldest first. */
export async function listLatestWrites(store: Store, nowMs: number): Promise<EtaRow[]> {
  const writes = await shownEtas(store, { startMs: nowMs - STALE_AFTER_MS, endMs: Infinity });
  const latestByFile = new Map(writes.map((write) => [write.file, write]));
  return writes.filter((write) => latestByFile.get(write.file) === write);
}

/** The record that was last written for a chat, in whichever file. It takes back all earlier ones. */
export function readChatRecord(writes: readonly EtaRow[], chat: string): WrittenRecord | undefined {
  const latest = writes.findLast((write) => write.chat === chat);
  return latest && readWrittenRecord(latest.file);
}

/** Undefined if the file has gone, is damaged, or was replaced by a hook. */
export function readWrittenRecord(file: string): WrittenRecord | undefined {
  if (isKeptByHook(file)) return undefined;
  const record = readRecord(file);
  if ("cause" in record) return undefined;
  const { state, window } = record;
  const atMs = Date.parse(record.written_at);
  const expiresAtMs = window ? atMs + window.max_s * 1000 : null;
  return { file, record, state, atMs, expiresAtMs, isGuess: window?.basis === "guess" };
}
