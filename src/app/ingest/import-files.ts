import { sum } from "../../core/quantiles.js";
import { spend } from "../../platform/allowance.js";
import { causeOf } from "../../platform/errors.js";
import { findFiles } from "../../platform/find-files.js";
import { UNRECOGNISED } from "../../sources/reading/file-types.js";
import { explainStoreError } from "../../store/open.js";
import type { Store } from "../store.js";
import { Batch } from "./batch.js";
import { Imported } from "./imported.js";
import { mergeStore } from "./merge-store.js";
import type { ImportPlace } from "./places.js";
import { anonymised, type ImportRequest, plan } from "./plan.js";
import { type ReadResult, STORE_SOURCE } from "./read-file.js";
import { readFiles } from "./read-in-parallel.js";
import { leftOverRows, replacing } from "./table-corrections.js";

export type ImportOptions = {
  readonly request?: ImportRequest;
  /** The built `worker.ts`. Without it, everything is read on this thread. */
  readonly workerUrl?: URL;
};

const BYTES_PER_MS = 50_000;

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
  const jobs = await plan(db, files, config, request);
  const told = new Map(jobs.map(({ path, known }) => [path, request?.files.has(path) ? null : known?.problem]));
  const readBefore = new Set(jobs.flatMap(({ path, known }) => (known ? path : [])));
  const replaced = new Set<string>();
  const totalBytes = sum(jobs.map(({ bytes }) => bytes));
  spend(totalBytes / BYTES_PER_MS);
  const [batch, done] = [new Batch(store, imported), { bytes: 0, ofParcel: 0 }];
  const onRead = (bytes: number): void => {
    done.ofParcel += bytes;
    onProgress?.("Reading transcripts", totalBytes > 0 ? Math.min(1, (done.bytes + done.ofParcel) / totalBytes) : 1);
  };
  for await (const results of readFiles(jobs, options.workerUrl, onRead)) {
    for (const read of results) {
      const result = read.file?.source === STORE_SOURCE ? await merged(store, read, imported) : read;
      if (result.problem !== told.get(result.path)) tell(imported, result);
      const { path } = result;
      const leftOver = readBefore.has(path) && !request?.replace ? await leftOverRows(db, result) : null;
      tell(imported, { path, problem: leftOver, failed: false });
      await batch.add(request?.replace && !result.failed ? replacing(result, replaced) : result);
    }
    Object.assign(done, { bytes: done.bytes + sum(results.map(({ bytes }) => bytes)), ofParcel: 0 });
    onRead(0);
  }
  await batch.save();
  return imported;
}

async function merged(store: Store, result: ReadResult, imported: Imported): Promise<ReadResult> {
  try {
    let isWhole = true;
    for await (const [ingested, events] of mergeStore(store, result.path)) {
      imported.add(ingested, events);
      isWhole &&= ingested.refused.size === 0;
    }
    // What was left out may be wanted under another config, and the store is then merged again.
    return isWhole ? result : { ...result, file: result.file && anonymised(result.file, store.config) };
  } catch (error) {
    if (explainStoreError(error, result.path) !== error) throw error;
    return { ...result, file: null, problem: causeOf(error), failed: true };
  }
}

function tell(imported: Imported, { path, problem, failed }: Pick<ReadResult, "path" | "problem" | "failed">): void {
  if (problem === null) return;
  if (failed) imported.failed.add(path);
  if (problem === UNRECOGNISED) imported.unrecognised.push(path);
  else imported.problems.push({ path, problem });
}
