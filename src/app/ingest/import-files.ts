import { sum } from "../../core/quantiles.js";
import { spend } from "../../platform/allowance.js";
import { causeOf } from "../../platform/errors.js";
import { findFiles, type Problem } from "../../platform/find-files.js";
import { UNRECOGNISED } from "../../sources/reading/file-types.js";
import { anonymousPath, dropFiles, saveFiles } from "../../store/files.js";
import { explainStoreError } from "../../store/open.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";
import type { Ingested } from "./ingest.js";
import { ingest } from "./ingest.js";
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
  readonly onProgress?: Host["onProgress"];
};

/** What one run read. */
export class Imported {
  files = 0;
  events = 0;
  turns = 0;
  /** Bad lines, by file. */
  readonly skippedIn = new Map<string, number>();
  readonly chats = new Set<string>();
  /** Chats that were left out, because the user has forgotten or excluded them. */
  readonly refused = new Set<string>();
  /** These three hold only what an earlier run has not told. */
  readonly unrecognised: string[] = [];
  readonly problems: Problem[] = [];
  readonly failed = new Set<string>();

  add({ chats, newTurns, refused }: Ingested, events: number): void {
    this.turns += newTurns;
    this.events += events;
    for (const chat of chats) this.chats.add(chat);
    for (const { chat } of refused) if (!this.chats.has(chat)) this.refused.add(chat);
  }
}

/** Fewer, larger transactions are quicker; this keeps each short enough that a hook never notices. */
const EVENTS_PER_TRANSACTION = 25_000;
const BYTES_PER_MS = 50_000;

/** Reads what is new in these places. A file's events, its offset and the derived rows are committed together. */
export async function importFiles(
  store: Store,
  places: readonly ImportPlace[],
  options: ImportOptions = {},
): Promise<Imported> {
  const { db, config } = store;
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
  let doneBytes = 0;
  const unsaved: ReadResult[] = [];
  for await (const results of readFiles(jobs, options.workerUrl)) {
    for (const read of results) {
      const result = read.file?.source === STORE_SOURCE ? await merged(store, read, imported) : read;
      if (result.problem !== told.get(result.path)) tell(imported, result);
      const { path } = result;
      const leftOver = readBefore.has(path) && !request?.replace ? await leftOverRows(db, result) : null;
      tell(imported, { path, problem: leftOver, failed: false });
      unsaved.push(request?.replace && !result.failed ? replacing(result, replaced) : result);
    }
    if (sum(unsaved.map(({ events }) => events)) >= EVENTS_PER_TRANSACTION)
      await save(store, unsaved.splice(0), imported);
    doneBytes += sum(results.map(({ bytes }) => bytes));
    options.onProgress?.("Reading transcripts", totalBytes > 0 ? doneBytes / totalBytes : 1);
  }
  if (unsaved.length > 0) await save(store, unsaved, imported);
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

async function save(store: Store, results: readonly ReadResult[], imported: Imported): Promise<void> {
  const { db, config } = store;
  const ingested = await ingest(store, { threads: results.flatMap(({ threads }) => threads) }, async ({ refused }) => {
    const isHidden = ({ threads }: ReadResult): boolean => threads.some((thread) => refused.has(thread));
    await dropFiles(
      db,
      results.flatMap((result) => (result.file ? [result.path, anonymousPath(result.path)] : [])),
    );
    await saveFiles(
      db,
      results.flatMap(
        (result) => (result.file && isHidden(result) ? anonymised(result.file, config) : result.file) ?? [],
      ),
    );
  });
  imported.add(ingested, sum(results.map(({ events }) => events)));
  for (const { path, file, events, skippedLines, failed } of results) {
    if (file?.source && (!failed || events > 0)) imported.files++;
    if (skippedLines > 0) imported.skippedIn.set(path, skippedLines);
  }
}
