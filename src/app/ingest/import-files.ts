import { sum } from "../../core/quantiles.js";
import { explainError } from "../../platform/errors.js";
import { findFiles } from "../../platform/find-files.js";
import { UNRECOGNISED } from "../../sources/reading/file-types.js";
import { explainStoreError } from "../../store/open.js";
import type { Store } from "../store.js";
import { Batch } from "./batch.js";
import { Imported } from "./imported.js";
import { mergeStore } from "./merge-store.js";
import type { ImportPlace } from "./places.js";
import { anonymiseFileRow, type ImportRequest, planReads } from "./plan.js";
import { type ReadJob, type ReadResult, STORE_SOURCE } from "./read-file.js";
import { readFiles } from "./read-in-parallel.js";
import { eraseDroppedTitles } from "./stored-titles.js";
import { type Admitted, addTable, awaitsReplace, replaceWithTable } from "./table-corrections.js";
import { isTableThread } from "./table-placement.js";

export type ImportOptions = {
  readonly request?: ImportRequest;
  /** The built `worker.ts`. Without it, everything is read on this thread. */
  readonly workerUrl?: URL;
  /** For a caller in a hurry: how much to read of files that are new to the store. The rest is left as a backlog. */
  readonly mostNewBytes?: number;
};

/** Reads what is new in these places. */
export async function importFiles(
  store: Store,
  places: readonly ImportPlace[],
  options: ImportOptions = {},
): Promise<Imported> {
  const { db, config, onProgress } = store;
  const { request } = options;
  const imported = new Imported();
  const { files, problems } = findFiles(places);
  for (const { path, problem } of problems) tell(imported, { path, problem, failed: true });
  // A refused table is told of each time, since the import that met it first may have had nobody to tell.
  const planned = await planReads(db, files, config, request, (path, problem) =>
    tell(imported, { path, problem, failed: true }),
  );
  const jobs = withinLimit(planned, options.mostNewBytes ?? Infinity);
  imported.hasBacklog = jobs.length < planned.length;
  const told = new Map(jobs.map(({ path, known }) => [path, request?.files.has(path) ? null : known?.problem]));
  const notes = new Map(jobs.map(({ path, known }) => [path, known]));
  const replaced = new Set<string>();
  const totalBytes = sum(jobs.map(({ bytes }) => bytes));
  const [batch, done] = [new Batch(store, imported), { bytes: 0, ofParcel: 0 }];
  const onRead = (bytes: number): void => {
    done.ofParcel += bytes;
    onProgress?.("Reading transcripts", totalBytes > 0 ? Math.min(1, (done.bytes + done.ofParcel) / totalBytes) : 1);
  };
  const admit = async (read: ReadResult): Promise<Admitted> => {
    if (read.file?.source === STORE_SOURCE) {
      // The other store's tables are placed by what this one holds.
      await batch.save();
      return { result: await merged(store, read, imported), remark: null };
    }
    if (!read.threads.some(isTableThread)) return { result: read, remark: null };
    await batch.saveNamesakesOf(read.threads);
    const known = notes.get(read.path);
    const isOnlyFile = request?.files.size === 1 && request.files.has(read.path);
    return request?.replace && !read.failed
      ? replaceWithTable(db, read, known, { replaced, isOnlyFile })
      : addTable(db, read, known);
  };
  for await (const results of readFiles(jobs, options.workerUrl, onRead)) {
    for (const read of results) {
      const { result, remark } = await admit(read);
      if (result.problem !== told.get(result.path) || awaitsReplace(result.problem)) tell(imported, result);
      tell(imported, { path: result.path, problem: remark, failed: false });
      await batch.add(result);
    }
    Object.assign(done, { bytes: done.bytes + sum(results.map(({ bytes }) => bytes)), ofParcel: 0 });
    onRead(0);
  }
  await batch.save();
  await eraseDroppedTitles(db, store.path);
  return imported;
}

/** A file that is read on from where it was left is never put off, since a running chat writes to it. */
function withinLimit(jobs: readonly ReadJob[], mostNewBytes: number): ReadJob[] {
  let leftBytes = mostNewBytes;
  return jobs.filter(({ known, bytes }) => {
    if (known?.cursor) return true;
    if (bytes > leftBytes) return false;
    leftBytes -= bytes;
    return true;
  });
}

async function merged(store: Store, result: ReadResult, imported: Imported): Promise<ReadResult> {
  try {
    let isWhole = true;
    for await (const [ingested, events] of mergeStore(store, result.path)) {
      imported.add(ingested, events);
      isWhole &&= ingested.refused.size === 0;
    }
    // What was left out may be wanted under another config, and the store is then merged again.
    return isWhole ? result : { ...result, file: result.file && anonymiseFileRow(result.file, store.config) };
  } catch (error) {
    if (explainStoreError(error, result.path) !== error) throw error;
    return { ...result, file: null, problem: explainError(error), failed: true };
  }
}

function tell(imported: Imported, { path, problem, failed }: Pick<ReadResult, "path" | "problem" | "failed">): void {
  if (problem === null) return;
  if (failed) imported.failed.add(path);
  if (problem === UNRECOGNISED) imported.unrecognised.push(path);
  else imported.problems.push({ path, problem });
}
