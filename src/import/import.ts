import type { Config } from "../config.js";
import { fileStamps, filesAt, saveFiles } from "../store/files.js";
import type { Db } from "../store/schema.js";
import { writing } from "../store/statements.js";
import { sum } from "../timing/quantiles.js";
import { admit } from "./admit.js";
import { discover, type Place, type Problem } from "./discover.js";
import { readFiles } from "./pool.js";
import { type ReadJob, type ReadResult, readerOf, stampOf, UNRECOGNISED } from "./read-file.js";

export type ImportOptions = {
  readonly config: Config;
  /** A file with more than this to read is left for a later run. */
  readonly mostBytes?: number;
  /** The built `worker.ts`. Without it, everything is read on this thread. */
  readonly workerUrl?: URL;
  readonly onProgress?: (doneBytes: number, totalBytes: number) => void;
};

/** What one run read. */
export type Imported = {
  files: number;
  events: number;
  turns: number;
  /** Bad lines, by file. */
  readonly skippedIn: Map<string, number>;
  readonly chats: Set<string>;
  readonly unrecognised: string[];
  readonly problems: Problem[];
};

/** Fewer, larger transactions are quicker; this keeps each short enough that a hook never notices. */
const EVENTS_PER_TRANSACTION = 10_000;

/** Reads what is new in these places. A file's events, its offset and the derived rows are committed together. */
export async function importPlaces(db: Db, places: readonly Place[], options: ImportOptions): Promise<Imported> {
  const { jobs: all, problems } = await plan(db, places);
  const jobs = all.filter(({ bytes }) => bytes <= (options.mostBytes ?? Infinity));
  const imported: Imported = {
    files: 0,
    events: 0,
    turns: 0,
    skippedIn: new Map(),
    chats: new Set(),
    unrecognised: [],
    problems,
  };
  const totalBytes = sum(jobs.map(({ bytes }) => bytes));
  let doneBytes = 0;
  const unsaved: ReadResult[] = [];
  for await (const results of readFiles(jobs, options.workerUrl)) {
    for (const result of results) unsaved.push(result);
    if (sum(unsaved.map(({ events }) => events)) >= EVENTS_PER_TRANSACTION)
      await save(db, unsaved.splice(0), options.config, imported);
    doneBytes += sum(results.map(({ bytes }) => bytes));
    options.onProgress?.(doneBytes, totalBytes);
  }
  if (unsaved.length > 0) await save(db, unsaved, options.config, imported);
  return imported;
}

async function plan(db: Db, places: readonly Place[]): Promise<{ jobs: ReadJob[]; problems: Problem[] }> {
  const { files, problems } = discover(places);
  if (files.size === 0) return { jobs: [], problems };
  const fresh: string[] = [];
  for (const { path, stamp, source, reader } of await fileStamps(db, [...files.keys()])) {
    const stats = files.get(path);
    if (!stats || reader !== readerOf(source)) continue;
    if (stamp === stampOf(stats)) files.delete(path);
    else fresh.push(path);
  }
  const known = new Map(fresh.length > 0 ? (await filesAt(db, fresh)).map((file) => [file.path, file]) : []);
  const jobs = [...files].map(([path, { size }]): ReadJob => {
    const [, readBytes = size] = known.get(path)?.stamp.split(" ").map(Number) ?? [];
    return { path, bytes: size > readBytes ? size - readBytes : size, known: known.get(path) };
  });
  return { jobs, problems };
}

async function save(db: Db, results: readonly ReadResult[], config: Config, imported: Imported): Promise<void> {
  const threads = results.flatMap((result) => result.threads);
  const files = results.flatMap(({ file }) => file ?? []);
  imported.turns += await writing(db, async () => {
    await saveFiles(db, files);
    return admit(db, threads, config);
  });
  for (const { chat } of threads) imported.chats.add(chat);
  for (const { path, file, events, skippedLines, problem } of results) {
    if (file?.source) imported.files++;
    imported.events += events;
    if (skippedLines > 0) imported.skippedIn.set(path, skippedLines);
    if (problem === UNRECOGNISED) imported.unrecognised.push(path);
    else if (problem) imported.problems.push({ path, problem });
  }
}
