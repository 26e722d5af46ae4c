import { inBatches } from "../../core/collections.js";
import { HOOK_THREAD } from "../../core/events.js";
import { sum } from "../../core/statistics.js";
import { ALL_TIME } from "../../core/time/range.js";
import { explainError, Failure } from "../../platform/errors.js";
import { findSource } from "../../sources/index.js";
import { listWrittenEtas } from "../../store/archive/etas.js";
import { markFilesForRereading } from "../../store/archive/files.js";
import { listLimitSamples } from "../../store/archive/limit-samples.js";
import { CHATS_PER_BATCH } from "../../store/archive/load-chats.js";
import type { StoredThread } from "../../store/archive/read-threads.js";
import { listArchivedChats, loadThreads, unpackByReader } from "../../store/archive/read-threads.js";
import { listWrappedRuns } from "../../store/archive/wrapped-runs.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { openOtherDb } from "../../store/open.js";
import { countPackedEvents, packEvents } from "../../store/packing.js";
import type { Store } from "../store.js";
import type { Ingested } from "./ingest.js";
import { ingest } from "./ingest.js";
import { placeTableChats } from "./tables/placement.js";

/**
 * Adds another store's archive to this one, and gives each step with the number of its events. The other is only
 * read, and what it has forgotten stays here.
 */
export async function* mergeStore(store: Store, path: string): AsyncGenerator<[Ingested, number]> {
  const other = await fromOther(() => openOtherDb(path));
  try {
    const chats = await fromOther(() => listArchivedChats(other));
    const refusedChats = new Set(chats);
    for (const batch of inBatches(chats, CHATS_PER_BATCH, ["Merging chats", store.onProgress])) {
      const offered = await fromOther(async () => (await loadThreads(other, batch)).flatMap(updatesOf));
      const threads = await placeTableChats(store.db, offered);
      // An older reader's mistakes are taken back by reading the files again, where this machine has them.
      const outdated = threads.filter(isOutdated).map(({ chat }) => chat);
      const ingested = await ingest(store, { threads }, () => markFilesForRereading(store.db, outdated));
      for (const chat of ingested.chats) refusedChats.delete(chat);
      yield [ingested, sum(threads.map(({ events }) => countPackedEvents(events)))];
    }
    const etas = await fromOther(() => listWrittenEtas(other, ALL_TIME));
    const runs = await fromOther(() => listWrappedRuns(other));
    // A stored sample names no project, so it goes the way that its chat's threads went.
    const limits = (await fromOther(() => listLimitSamples(other)))
      .filter(({ chat }) => !refusedChats.has(chat))
      .map((sample) => ({ ...sample, project: null }));
    await ingest(store, { etas, runs, limits });
  } finally {
    await other.destroy();
  }
}

/** A fault in the other store must not be blamed on this one. */
function fromOther<T>(read: () => Promise<T>): Promise<T> {
  return read().catch((error) => {
    throw error instanceof Failure ? error : new Failure(`the store is damaged (${explainError(error)})`);
  });
}

function updatesOf({ segments, retracted, ...thread }: StoredThread): ThreadUpdate[] {
  const byReader = segments.length > 0 ? [...unpackByReader(segments)] : [[1, []] as const];
  return byReader.map(([reader, events]) => ({
    ...thread,
    reader,
    events: packEvents(events),
    mode: "merge",
    retractedKeys: JSON.parse(retracted ?? "[]"),
  }));
}

function isOutdated({ source, name, reader }: ThreadUpdate): boolean {
  return name !== HOOK_THREAD && (findSource(source)?.formats.some(({ version }) => version > reader) ?? false);
}
