import { sum } from "../../core/quantiles.js";
import { causeOf } from "../../platform/errors.js";
import { discover, type Place, type Problem } from "../../platform/find-files.js";
import { UNRECOGNISED } from "../../sources/reading/file-types.js";
import { dropFiles, saveFiles } from "../../store/files.js";
import { explainStoreError } from "../../store/open.js";
import type { Db } from "../../store/schema.js";
import { writing } from "../../store/statements.js";
import type { Config } from "../config.js";
import type { Store } from "../store.js";
import { admit } from "./ingest.js";
import { type ImportRequest, plan, veiled } from "./plan.js";
import { type ReadResult, STORE_SOURCE } from "./read-file.js";
import { readFiles } from "./read-in-parallel.js";
import { leftOverRows, replacing } from "./table-corrections.js";

export type ImportOptions = {
  readonly request?: ImportRequest;
  /** A file with more than this to read is left for a later run. */
  readonly mostBytes?: number;
  /** The built `worker.ts`. Without it, everything is read on this thread. */
  readonly workerUrl?: URL;
  readonly onProgress?: (doneBytes: number, totalBytes: number) => void;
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
}

/** Fewer, larger transactions are quicker; this keeps each short enough that a hook never notices. */
const EVENTS_PER_TRANSACTION = 25_000;

/** Reads what is new in these places. A file's events, its offset and the derived rows are committed together. */
export async function importFiles(
  { db, config }: Store,
  places: readonly Place[],
  options: ImportOptions = {},
): Promise<Imported> {
  const { request, mostBytes = Infinity } = options;
  const imported = new Imported();
  const { files, problems } = discover(places);
  for (const { path, problem } of problems) tell(imported, { path, problem, failed: true });
  const jobs = (await plan(db, files, config, request)).filter(({ bytes }) => bytes <= mostBytes);
  const told = new Map(jobs.map(({ path, known }) => [path, request?.files.has(path) ? null : known?.problem]));
  const readBefore = new Set(jobs.flatMap(({ path, known }) => (known ? path : [])));
  const replaced = new Set<string>();
  const totalBytes = sum(jobs.map(({ bytes }) => bytes));
  let doneBytes = 0;
  const unsaved: ReadResult[] = [];
  for await (const results of readFiles(jobs, options.workerUrl)) {
    for (const read of results) {
      const result = read.file?.source === STORE_SOURCE ? await merged(db, read, config, imported) : read;
      if (result.problem !== told.get(result.path)) tell(imported, result);
      const { path } = result;
      const leftOver = readBefore.has(path) && !request?.replace ? await leftOverRows(db, result) : null;
      tell(imported, { path, problem: leftOver, failed: false });
      unsaved.push(request?.replace && !result.failed ? replacing(result, replaced) : result);
    }
    if (sum(unsaved.map(({ events }) => events)) >= EVENTS_PER_TRANSACTION)
      await save(db, unsaved.splice(0), config, imported);
    doneBytes += sum(results.map(({ bytes }) => bytes));
    options.onProgress?.(doneBytes, totalBytes);
  }
  if (unsaved.length > 0) await save(db, unsaved, config, imported);
  return imported;
}

async function merged(db: Db, result: ReadResult, config: Config, imported: Imported): Promise<ReadResult> {
  try {
    await (await import("./merge-store.js")).mergeStore(db, result.path, config, imported);
    return result;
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

async function save(db: Db, results: readonly ReadResult[], config: Config, imported: Imported): Promise<void> {
  await writing(db, async () => {
    await admit(
      db,
      results.flatMap(({ threads }) => threads),
      config,
      imported,
    );
    const hidden = results.filter(({ threads }) => threads.some(({ chat }) => imported.refused.has(chat)));
    await dropFiles(
      db,
      hidden.map(({ path }) => path),
    );
    const rows = results.map((result) =>
      result.file && hidden.includes(result) ? veiled(result.file, config) : result.file,
    );
    await saveFiles(
      db,
      rows.filter((row) => row !== null),
    );
  });
  for (const { path, file, events, skippedLines, failed } of results) {
    if (file?.source && (!failed || events > 0)) imported.files++;
    imported.events += events;
    if (skippedLines > 0) imported.skippedIn.set(path, skippedLines);
  }
}
