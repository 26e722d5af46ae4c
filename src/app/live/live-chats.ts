import type { Chat } from "../../core/chat.js";
import { MINUTE_MS } from "../../core/format.js";
import { NO_EVIDENCE } from "../../core/status/evidence.js";
import type { Forecaster } from "../../forecast/forecaster.js";
import { listEndedChats } from "../../store/queries.js";
import type { EtaRow } from "../../store/schema.js";
import { loadCurrentChats } from "../../store/tails.js";
import { listLatestWrites, readChatRecord } from "../eta/written-records.js";
import { loadForecasterAt } from "../forecasting/forecaster.js";
import { keepRecentChats, type ListedChat } from "../scope/history.js";
import { listChatIds, type Scope, listTargetedChats } from "../scope/scope.js";
import { type LiveStatus, listAgentProcesses, computeProgress, computeStatusWithoutTurn, addForecast } from "./chat-progress.js";

/** A chat that has shown something lately, with what it is doing now. */
export type LiveChat = {
  readonly listed: ListedChat;
  /** Its events. Of a long chat, only the latest. */
  readonly chat: Chat;
  readonly status: LiveStatus;
};

type ListOptions = {
  readonly withWindows?: boolean;
  /** A chat to list even if it has ended, or has shown nothing for long. */
  readonly including?: string;
};

/** The board, the status line, the ETA records and the notices are all made from this list. */
export async function listLiveChats(scope: Scope, { withWindows, including }: ListOptions = {}): Promise<LiveChat[]> {
  const { store, history, nowMs } = scope;
  const recent = keepRecentChats(await listTargetedChats(scope), nowMs);
  const writes = await listLatestWrites(store, nowMs);
  // A night's loop leaves hundreds of ended chats. Only a written record, or the hook that ended it, makes one matter.
  const ended = await listEndedChats(store.db, listChatIds(recent), nowMs - JUST_ENDED_MS);
  const current = new Set(recent.filter(({ id }) => !ended.has(id) || writes.some(({ chat }) => chat === id)));
  const wanted = history.chats.filter((chat) => current.has(chat) || chat.id === including);
  return loadLiveChats(scope, wanted, writes, withWindows);
}

const JUST_ENDED_MS = MINUTE_MS;

/** One chat's status. Null if neither its events nor a written record tell of it. */
export async function findLiveStatus(scope: Scope, id: string): Promise<LiveStatus | null> {
  const { store, history, host, nowMs } = scope;
  const writes = await listLatestWrites(store, nowMs);
  const listed = history.chats.filter((chat) => chat.id === id);
  const [found] = await loadLiveChats(scope, listed, writes);
  if (found) return found.status;
  const status = computeStatusWithoutTurn(NO_EVIDENCE, listAgentProcesses(host).get(id), nowMs, readChatRecord(writes, id));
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
