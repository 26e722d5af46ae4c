import type { Chat } from "../../core/chat.js";
import type { ProcessStatus } from "../../core/status/status.js";
import type { Forecaster } from "../../forecast/forecaster.js";
import { loadCurrent } from "../../store/tails.js";
import { listLatestWrites, readChatRecord } from "../eta/written-records.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import { currentChats, type ListedChat } from "../scope/history.js";
import { type Scope, targetedChats } from "../scope/scope.js";
import { type LiveStatus, processesOn, progressOf, withForecast } from "./chat-progress.js";

/** A chat that has shown something lately, with what it is doing now. */
export type LiveChat = {
  readonly listed: ListedChat;
  /** Its events. Of a long chat, only the latest. */
  readonly chat: Chat;
  readonly status: LiveStatus;
  readonly process: ProcessStatus | undefined;
};

/** The board, the status line, the ETA records and the notices are all made from this list. */
export async function listLiveChats(scope: Scope, { withWindows = true } = {}): Promise<LiveChat[]> {
  const { store, nowMs } = scope;
  const recent = new Map(currentChats(await targetedChats(scope), nowMs).map((chat) => [chat.id, chat]));
  const processes = processesOn(scope.host);
  const writes = await listLatestWrites(store, nowMs);
  let trained: Promise<Forecaster> | undefined;
  const loadForecaster = async (): Promise<Forecaster | undefined> => {
    if (withWindows) trained ??= forecasterAt(store.db, nowMs);
    return trained;
  };

  const liveChats: LiveChat[] = [];
  for await (const chat of loadCurrent(store.db, [...recent.keys()], nowMs)) {
    const listed = recent.get(chat.id);
    const process = processes.get(chat.id);
    const progress = progressOf(chat, process, nowMs, readChatRecord(writes, chat.id));
    if (listed) liveChats.push({ listed, chat, process, status: await withForecast(progress, loadForecaster) });
  }
  return liveChats;
}
