/** One chat as it is now, for the hook, the status line and `eta show`, in a time that depends neither on its length nor on the history's. */

import { parse } from "node:path";
import type { Chat } from "../../core/chat.js";
import { sum } from "../../core/quantiles.js";
import { NO_EVIDENCE } from "../../core/status/evidence.js";
import { findFiles } from "../../platform/find-files.js";
import type { Unstored } from "../../store/load-chats.js";
import { loadCurrent } from "../../store/tails.js";
import { listLatestWrites, readChatRecord } from "../eta/written-records.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import type { Host } from "../host.js";
import { hookThreads } from "../ingest/hook-threads.js";
import { importFiles } from "../ingest/import-files.js";
import { currentPlaces, livePlaces, placesOf, usualPlaces } from "../ingest/places.js";
import { plan } from "../ingest/plan.js";
import { readFile } from "../ingest/read-file.js";
import { spooled } from "../ingest/spool.js";
import type { Store } from "../store.js";
import { type ChatQuery, ifAtOnce } from "./at-once.js";
import type { LiveStatus } from "./chat-progress.js";
import { processesOn, progressOf, statusWithoutTurn, withForecast } from "./chat-progress.js";

/** Writing to the store takes as long as all the rest. Up to this much that is new is read each time, and not stored. */
const UNSTORED = { reports: 24, bytes: 256 * 1024 };

export type CurrentChat = {
  /** Null if nothing is known of it, or the store is behind. */
  readonly now: LiveStatus | null;
  /** What is new of it could not be read at once. */
  readonly isBehind: boolean;
};

export async function currentChat(store: Store, host: Host, query: ChatQuery): Promise<CurrentChat> {
  const { db } = store;
  const nowMs = host.now();
  const { chat, isBehind } = await upToDate(store, query, nowMs);
  if (isBehind) return { now: null, isBehind };
  const process = processesOn(host).get(query.chat);
  const written = readChatRecord(await listLatestWrites(store, nowMs), query.chat);
  if (!chat) {
    const status = statusWithoutTurn(NO_EVIDENCE, process, nowMs, written);
    return { now: status.isWritten ? status : null, isBehind };
  }
  const progress = progressOf(chat, process, nowMs, written);
  return { now: await withForecast(progress, () => ifAtOnce(() => forecasterAt(db, nowMs))), isBehind };
}

/** For a caller that was not told where the transcript is. Only a chat that the store has not seen lately needs a search. */
export async function currentChatById(store: Store, host: Host, chat: string): Promise<CurrentChat> {
  const isNamedForChat = (path: string): boolean => parse(path).name.endsWith(chat);
  const known = (await currentPlaces(store.db, host.now())).find(({ path }) => isNamedForChat(path));
  if (known) return currentChat(store, host, { chat, transcript: known.path });
  const places = await usualPlaces(store, host);
  const transcript = [...findFiles(places).files.keys()].find(isNamedForChat);
  // Some agents name no file after the chat, so any of their files may hold its news.
  const isReadable = transcript !== undefined || (await ifAtOnce(() => importFiles(store, places))) !== undefined;
  return isReadable ? currentChat(store, host, { chat, transcript }) : { now: null, isBehind: true };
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
