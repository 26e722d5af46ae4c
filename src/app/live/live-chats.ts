/**
 * Loads the current chats with their statuses, from the store, the agents' processes and the records of `nem eta
 * write`.
 */

import type { Chat } from "../../core/chat.js";
import { NO_EVIDENCE } from "../../core/status/evidence.js";
import { MINUTE_MS } from "../../core/time/durations.js";
import type { Forecaster } from "../../forecast/forecaster.js";
import { listAgentProcesses } from "../../sources/index.js";
import { loadCurrentChats } from "../../store/derivation/tails.js";
import { listEndedChats } from "../../store/queries/chats.js";
import type { EtaRow } from "../../store/schema.js";
import { readWrittenRecord, STALE_AFTER_MS, type WrittenRecordFile } from "../eta-record.js";
import { keepRecentChats, type ListedChat, listShownEtas } from "../scope/history.js";
import { listChatIds, listTargetedChats, type Scope } from "../scope/scope.js";
import type { Store } from "../store.js";
import { loadForecasterAt } from "../trained-forecaster.js";
import { addForecast, computeProgress, computeStatusWithoutTurn, type LiveStatus } from "./chat-status.js";

/** A chat with recent activity, and what it is doing now. */
export type LiveChat = {
  readonly listed: ListedChat;
  /** The chat with its events. For a long chat, only the latest events are loaded. */
  readonly chat: Chat;
  readonly status: LiveStatus;
};

type ListOptions = {
  /** If false, forecasts are left out, which saves loading the forecaster. */
  readonly withWindows?: boolean;
  /** The id of a chat to list even if it has ended, or has long been inactive. */
  readonly including?: string;
};

/** A chat stays in the list for this long after it ends, so that its ETA record gets its last state. */
const JUST_ENDED_MS = MINUTE_MS;

/** Lists the current chats. The board, the status line, the ETA records and the notices are all made from this list. */
export async function listLiveChats(scope: Scope, { withWindows, including }: ListOptions = {}): Promise<LiveChat[]> {
  const { store, history, nowMs } = scope;
  const recent = keepRecentChats(await listTargetedChats(scope), nowMs);
  const writes = await listLatestWrites(store, nowMs);
  // An overnight loop can leave hundreds of ended chats. So an ended chat is loaded only if it has a record from
  // `nem eta write`, or has only just ended.
  const ended = await listEndedChats(store.db, listChatIds(recent), nowMs - JUST_ENDED_MS);
  const current = new Set(recent.filter(({ id }) => !ended.has(id) || writes.some(({ chat }) => chat === id)));
  const wanted = history.chats.filter((chat) => current.has(chat) || chat.id === including);
  return loadLiveChats(scope, wanted, writes, withWindows);
}

/** One chat's status. Null if the chat has neither stored events nor a record from `nem eta write` that is in force. */
export async function findLiveStatus(scope: Scope, id: string): Promise<LiveStatus | null> {
  const { store, history, host, nowMs } = scope;
  const writes = await listLatestWrites(store, nowMs);
  const listed = history.chats.filter((chat) => chat.id === id);
  const [found] = await loadLiveChats(scope, listed, writes);
  if (found) return found.status;
  const status = computeStatusWithoutTurn(
    NO_EVIDENCE,
    listAgentProcesses(host).get(id),
    nowMs,
    readChatRecord(writes, id),
  );
  return status.isWritten ? status : null;
}

async function loadLiveChats(
  { store, host, nowMs }: Scope,
  wanted: readonly ListedChat[],
  writes: readonly EtaRow[],
  withWindows = true,
): Promise<LiveChat[]> {
  const byId = new Map(wanted.map((chat) => [chat.id, chat]));
  const processes = listAgentProcesses(host);
  let trained: Promise<Forecaster> | undefined;
  const loadForecaster = async (): Promise<Forecaster | undefined> => {
    if (withWindows) trained ??= loadForecasterAt(store.db, nowMs);
    return trained;
  };

  const liveChats: LiveChat[] = [];
  for await (const chat of loadCurrentChats(store.db, listChatIds(wanted), nowMs)) {
    const listed = byId.get(chat.id);
    const progress = computeProgress(chat, processes.get(chat.id), nowMs, readChatRecord(writes, chat.id));
    if (listed) liveChats.push({ listed, chat, status: await addForecast(progress, loadForecaster) });
  }
  return liveChats;
}

/** From the store's log of `nem eta write`, the last write to each file, oldest first. Stale writes are left out. */
export async function listLatestWrites(store: Store, nowMs: number): Promise<EtaRow[]> {
  const writes = await listShownEtas(store, { startMs: nowMs - STALE_AFTER_MS, endMs: Infinity });
  const latestByFile = new Map(writes.map((write) => [write.file, write]));
  return writes.filter((write) => latestByFile.get(write.file) === write);
}

/**
 * Reads the record that was last written for a chat, in whichever file. It replaces all of the chat's earlier records.
 */
export function readChatRecord(writes: readonly EtaRow[], chat: string): WrittenRecordFile | undefined {
  const latest = writes.findLast((write) => write.chat === chat);
  return latest && readWrittenRecord(latest.file);
}
