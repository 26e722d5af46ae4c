import { sum } from "../../core/quantiles.js";
import { discover, type Place } from "../../platform/find-files.js";
import type { ClientStatus } from "../../sources/claude-code/processes.js";
import { allThreadChats } from "../../store/archive.js";
import { isDerivationCurrent, refreshDerived } from "../../store/derive.js";
import { type Chat, loadChat } from "../../store/load-chats.js";
import { isBusy, openDb, storePath } from "../../store/open.js";
import type { Db } from "../../store/schema.js";
import type { Config } from "../config.js";
import { forecasterAt } from "../forecasting/forecaster.js";
import { currentPlaces, hookThreads, livePlaces, placesOf } from "../ingest/hook-reports.js";
import { importFiles } from "../ingest/import-files.js";
import { plan } from "../ingest/plan.js";
import { readFile } from "../ingest/read-file.js";
import { spooled } from "../ingest/spool.js";
import { type Outlook, outlookOf } from "./chat-progress.js";

export type Glance = {
  readonly dataFolder: string;
  readonly config: Config;
  readonly chat: string;
  readonly transcript: string | undefined;
  readonly nowMs: number;
  readonly client?: ClientStatus;
  /** The other chats must be up to date in the store too. */
  readonly withOthers?: true;
};

/** The agent is waiting for us, so we wait for nobody for long, and leave a large backlog to `nem import`. */
const PATIENCE_MS = 200;
const MOST_BYTES = 64 * 2 ** 20;

/** Writing to the store takes as long as all the rest. Up to this much that is new is read each time, and not stored. */
const UNSTORED = { reports: 24, bytes: 256 * 1024 };

/** Looks at one chat as it is now, in a time that does not depend on the size of the history. */
export async function glance<T>(
  at: Glance,
  look: (outlook: Outlook | null, db: Db, isBehind: boolean) => Promise<T>,
): Promise<T> {
  const { dataFolder, transcript, nowMs, client } = at;
  const db = await openDb(storePath(dataFolder), PATIENCE_MS);
  try {
    const places = transcript ? placesOf(transcript) : [];
    const previewed = await preview(db, at, places);
    const isBehind = !previewed && !(await catchUp(db, at, places));
    const chat = previewed ?? (await loadChat(db, at.chat));
    return await look(chat && (await outlookOf(chat, nowMs, () => forecasterAt(db, nowMs), client)), db, isBehind);
  } finally {
    await db.destroy();
  }
}

/** The chat with what is new of it, if that is little and only adds to its ends. */
async function preview(
  db: Db,
  { dataFolder, config, chat, withOthers, nowMs }: Glance,
  places: readonly Place[],
): Promise<Chat | null> {
  const { reports } = spooled(dataFolder);
  const own = reports.filter((report) => report.chat === chat);
  if (reports.length > UNSTORED.reports || (withOthers && own.length < reports.length)) return null;
  const others = withOthers ? await currentPlaces(db, nowMs) : [];
  const jobs = await plan(db, discover([...places, ...others]).files, config);
  if (
    sum(jobs.map(({ bytes }) => bytes)) > UNSTORED.bytes ||
    !jobs.every(({ known }) => known?.cursor && known.chat === chat)
  )
    return null;
  const unstored = [...hookThreads(own), ...jobs.flatMap((job) => readFile(job).threads)];
  return unstored.every((thread) => thread.appended && thread.chat === chat) ? loadChat(db, chat, unstored) : null;
}

/** False if the store is busy. */
async function catchUp(db: Db, { dataFolder, config, nowMs }: Glance, places: readonly Place[]): Promise<boolean> {
  try {
    // Rebuilding a whole history after an upgrade is left to the next report.
    if (!(await isDerivationCurrent(db)) && (await allThreadChats(db, 1)).length === 0) await refreshDerived(db);
    const store = { db, config, dataFolder, close: () => db.destroy() };
    await importFiles(store, [...(await livePlaces(store, nowMs)), ...places], { mostBytes: MOST_BYTES });
    return true;
  } catch (error) {
    if (!isBusy(error)) throw error;
    return false;
  }
}
