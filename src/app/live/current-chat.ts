/** One chat as it is now, for the hook and the status line, in a time that depends neither on its length nor on the history's. */

import type { Chat } from "../../core/chat.js";
import { sum } from "../../core/quantiles.js";
import { findFiles } from "../../platform/find-files.js";
import type { Unstored } from "../../store/load-chats.js";
import { loadCurrent } from "../../store/tails.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import type { Host } from "../host.js";
import { hookThreads } from "../ingest/hook-reports.js";
import { importFiles } from "../ingest/import-files.js";
import { currentPlaces, livePlaces, placesOf } from "../ingest/places.js";
import { plan } from "../ingest/plan.js";
import { readFile } from "../ingest/read-file.js";
import { spooled } from "../ingest/spool.js";
import type { Store } from "../store.js";
import { type ChatQuery, ifAtOnce } from "./at-once.js";
import type { LiveForecast, Progress } from "./chat-progress.js";
import { liveForecast, processesOn, progressOf } from "./chat-progress.js";

/** Writing to the store takes as long as all the rest. Up to this much that is new is read each time, and not stored. */
const UNSTORED = { reports: 24, bytes: 256 * 1024 };

export type CurrentChat = {
  /** Null if the store has nothing of it, or is behind. */
  readonly now: (Progress & LiveForecast) | null;
  /** What is new of it could not be read at once. */
  readonly isBehind: boolean;
};

export async function currentChat(store: Store, host: Host, query: ChatQuery): Promise<CurrentChat> {
  const { db } = store;
  const nowMs = host.now();
  const { chat, isBehind } = await upToDate(store, query, nowMs);
  if (!chat) return { now: null, isBehind };
  const progress = progressOf(chat, processesOn(host).get(chat.id), nowMs);
  const forecast = await liveForecast(progress, () => ifAtOnce(() => forecasterAt(db, nowMs)));
  return { now: { ...progress, ...forecast }, isBehind };
}

async function upToDate(store: Store, query: ChatQuery, nowMs: number): Promise<{ chat?: Chat; isBehind: boolean }> {
  const withNews = async (unstored: Unstored[] | null): Promise<Chat | undefined> => {
    if (unstored) for await (const chat of loadCurrent(store.db, [query.chat], nowMs, unstored)) return chat;
    return undefined;
  };
  const known = await withNews(await newsOf(store, query, nowMs));
  if (known) return { chat: known, isBehind: false };
  const isStored = await ifAtOnce(() => storeNews(store, query, nowMs).then(() => true));
  // Where other chats had too much that is new, this one may still have little.
  const chat = await withNews(isStored ? [] : await newsOf(store, { ...query, withOthers: undefined }, nowMs));
  return { chat, isBehind: !isStored && !chat };
}

/** What the store lacks of a chat, if that is little and only adds to its ends. */
async function newsOf(store: Store, query: ChatQuery, nowMs: number): Promise<Unstored[] | null> {
  const [{ db, dataFolder, config }, { chat, transcript, withOthers }] = [store, query];
  const { reports } = spooled(dataFolder, "hooks");
  const own = reports.filter((report) => report.chat === chat);
  if (reports.length > UNSTORED.reports || (withOthers && own.length < reports.length)) return null;
  const places = [...(transcript ? placesOf(transcript) : []), ...(withOthers ? await currentPlaces(db, nowMs) : [])];
  const jobs = await plan(db, findFiles(places).files, config);
  if (
    sum(jobs.map(({ bytes }) => bytes)) > UNSTORED.bytes ||
    !jobs.every(({ known }) => known?.cursor && known.chat === chat)
  )
    return null;
  const unstored = [...hookThreads(own), ...jobs.flatMap((job) => readFile(job).threads)];
  return unstored.every((thread) => thread.mode === "append" && thread.chat === chat) ? unstored : null;
}

/** Of this chat, and of the others that are current. */
export async function storeNews(store: Store, { transcript }: ChatQuery, nowMs: number): Promise<void> {
  await importFiles(store, [...(await livePlaces(store, nowMs)), ...(transcript ? placesOf(transcript) : [])]);
}
