/** One chat as it is now, for the hook and the status line, in a time that does not depend on the size of the history. */

import type { Chat } from "../../core/chat.js";
import { sum } from "../../core/quantiles.js";
import type { Place } from "../../platform/find-files.js";
import { findFiles } from "../../platform/find-files.js";
import { isDerivationCurrent, refreshDerived } from "../../store/derive.js";
import { loadChat } from "../../store/load-chats.js";
import { isBusy, openDb, storePath } from "../../store/open.js";
import { allThreadChats } from "../../store/read-archive.js";
import type { Config } from "../config.js";
import { followConfig } from "../follow-config.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import type { Host } from "../host.js";
import { hookThreads } from "../ingest/hook-reports.js";
import { importFiles } from "../ingest/import-files.js";
import { currentPlaces, livePlaces, placesOf } from "../ingest/places.js";
import { plan } from "../ingest/plan.js";
import { readFile } from "../ingest/read-file.js";
import { spooled } from "../ingest/spool.js";
import type { Store } from "../store.js";
import type { LiveForecast, Progress } from "./chat-progress.js";
import { liveForecast, processesOn, progressOf } from "./chat-progress.js";

/** The agent is waiting for us, so we wait for nobody for long, and leave a large backlog to `nem import`. */
const PATIENCE_MS = 200;
const MOST_BYTES = 64 * 2 ** 20;

/** Writing to the store takes as long as all the rest. Up to this much that is new is read each time, and not stored. */
const UNSTORED = { reports: 24, bytes: 256 * 1024 };

export type ChatQuery = {
  readonly chat: string;
  readonly transcript: string | undefined;
  /** The other chats must be up to date in the store too. */
  readonly withOthers?: true;
};

export type CurrentChat = {
  /** Null if the store has nothing of it. */
  readonly now: (Progress & LiveForecast) | null;
  /** The store was busy, and lacks what is new. */
  readonly isBehind: boolean;
};

/** Unlike `withStore`, it leaves the rebuilding after an upgrade to the next report. */
export async function withStoreAtOnce<T>(
  { dataFolder }: Host,
  config: Config,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const path = storePath(dataFolder);
  const db = await openDb(path, PATIENCE_MS);
  try {
    return await work({ db, config, dataFolder, path, close: () => db.destroy() });
  } finally {
    await db.destroy();
  }
}

export async function currentChat(store: Store, host: Host, query: ChatQuery): Promise<CurrentChat> {
  const { db } = store;
  const nowMs = host.now();
  const places = query.transcript ? placesOf(query.transcript) : [];
  await unlessBusy(() => followConfig(store));
  const previewed = await preview(store, query, places, nowMs);
  const isBehind = !previewed && !(await unlessBusy(() => catchUp(store, places, nowMs)));
  const chat = previewed ?? (await loadChat(db, query.chat));
  if (!chat) return { now: null, isBehind };
  const progress = progressOf(chat, processesOn(host).get(chat.id), nowMs);
  return { now: { ...progress, ...(await liveForecast(progress, () => forecasterAt(db, nowMs))) }, isBehind };
}

/** The chat with what is new of it, if that is little and only adds to its ends. */
async function preview(
  store: Store,
  { chat, withOthers }: ChatQuery,
  places: readonly Place[],
  nowMs: number,
): Promise<Chat | null> {
  const { db, dataFolder, config } = store;
  const { reports } = spooled(dataFolder, "hooks");
  const own = reports.filter((report) => report.chat === chat);
  if (reports.length > UNSTORED.reports || (withOthers && own.length < reports.length)) return null;
  const others = withOthers ? await currentPlaces(db, nowMs) : [];
  const jobs = await plan(db, findFiles([...places, ...others]).files, config);
  if (
    sum(jobs.map(({ bytes }) => bytes)) > UNSTORED.bytes ||
    !jobs.every(({ known }) => known?.cursor && known.chat === chat)
  )
    return null;
  const unstored = [...hookThreads(own), ...jobs.flatMap((job) => readFile(job).threads)];
  return unstored.every((thread) => thread.mode === "append" && thread.chat === chat)
    ? loadChat(db, chat, unstored)
    : null;
}

async function catchUp(store: Store, places: readonly Place[], nowMs: number): Promise<void> {
  const { db } = store;
  if (!(await isDerivationCurrent(db)) && (await allThreadChats(db, 1)).length === 0) await refreshDerived(db);
  await importFiles(store, [...(await livePlaces(store, nowMs)), ...places], { mostBytes: MOST_BYTES });
}

/** False if another process holds the store. */
export async function unlessBusy(work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (!isBusy(error)) throw error;
    return false;
  }
}
