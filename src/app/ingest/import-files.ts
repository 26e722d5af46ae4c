/** One import of files: finds them, plans what to read, reads it, and stores it in batches. */

import { count } from "../../core/numbers.js";
import { sum } from "../../core/statistics.js";
import { explainError, Failure } from "../../platform/errors.js";
import { type FileProblem, findFiles, type Place } from "../../platform/files/find-files.js";
import { UNRECOGNISED } from "../../sources/files/file-types.js";
import { anonymisePath, dropFiles, loadFileRows, saveFiles } from "../../store/archive/files.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { countPackedEvents } from "../../store/packing.js";
import type { FileRow } from "../../store/schema.js";
import { eraseDroppedText } from "../erase-dropped-text.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";
import { type Ingested, ingest } from "./ingest.js";
import { mergeStore } from "./merge-store.js";
import { collectLivePlaces, type ImportPlace, listUsualPlaces } from "./places.js";
import { anonymiseFileRow, type ImportRequest, planReads } from "./plan.js";
import { type ReadJob, type ReadResult, STORE_SOURCE } from "./read-file.js";
import { countWorkers, readFiles } from "./read-in-parallel.js";
import { type Admitted, awaitsReplace, TableGate } from "./tables/corrections.js";

export type ImportOptions = {
  readonly request?: ImportRequest;
  /** The built `worker.ts`. Without it, everything is read on this thread. */
  readonly workerUrl?: URL;
  /**
   * For a caller in a hurry: the most bytes to read of files that have no cursor yet. Files over that budget are left
   * for a later import.
   */
  readonly mostNewBytes?: number;
  /**
   * Work to do while a lone worker reads on. It is called with the chats stored since its last call, for as long as
   * there is more to read. With three workers, it would raise the peak memory from 290 to 330 MiB, so it is not called.
   */
  readonly whileReading?: (storedChats: readonly string[]) => Promise<void>;
};

/** An import warns of at most this many files by name. */
const MOST_WARNINGS = 10;

/** Fewer, larger transactions are quicker. This limit keeps each so short that the workers do not run out of jobs. */
const EVENTS_PER_TRANSACTION = 25_000;

/**
 * Imports from `places` or, by default, from wherever anything new can be. Warns the host of what could not be read.
 */
export async function sync(
  store: Store,
  host: Host,
  places?: readonly Place[],
  options?: Pick<ImportOptions, "request" | "whileReading">,
): Promise<Imported> {
  const all = places ?? [...(await listUsualPlaces(store, host)), ...(await collectLivePlaces(store, host.now()))];
  const workerUrl = new URL("worker.cjs", host.programUrl);
  const imported = await importFiles(store, all, { ...options, workerUrl });
  for (const warning of listWarnings(imported)) host.warn(warning);
  return imported;
}

/** Reads and stores what is new in `places`. */
export async function importFiles(
  store: Store,
  places: readonly ImportPlace[],
  options: ImportOptions = {},
): Promise<Imported> {
  const imported = new Imported();
  const { files, problems } = findFiles(places);
  for (const { path, problem } of problems) imported.addProblem({ path, problem, failed: true });

  const plan = await planReads(store, files, options.request);
  // Every import reports a refused table again, since the import that first refused it may have run unattended.
  for (const { path, problem } of plan.refusedTables) imported.addProblem({ path, problem, failed: true });
  const jobs = limitNewBytes(plan.jobs, options.mostNewBytes ?? Infinity);
  imported.hasBacklog = jobs.length < plan.jobs.length;

  await readAndStore(store, jobs, options, imported);
  await eraseDroppedText(store.db, store.path);
  return imported;
}

/** Keeps the jobs that fit the budget. A file with a cursor is never put off, since a running chat writes to it. */
function limitNewBytes(jobs: readonly ReadJob[], mostNewBytes: number): ReadJob[] {
  const kept: ReadJob[] = [];
  let leftBytes = mostNewBytes;
  for (const job of jobs) {
    if (job.known?.cursor) {
      kept.push(job);
    } else if (job.bytes <= leftBytes) {
      kept.push(job);
      leftBytes -= job.bytes;
    }
  }
  return kept;
}

async function readAndStore(
  store: Store,
  jobs: readonly ReadJob[],
  { request, workerUrl, whileReading }: ImportOptions,
  imported: Imported,
): Promise<void> {
  const knownRows = new Map(jobs.map(({ path, known }) => [path, known]));
  const batch = new Batch(store, imported);
  const tableGate = new TableGate(store.db, batch, request);

  const admit = async (read: ReadResult): Promise<Admitted> => {
    if (read.file?.source !== STORE_SOURCE) return tableGate.admit(read, knownRows.get(read.path));
    // The other store's table chats are matched against this store's, so everything read so far must be stored first.
    await batch.save();
    return { result: await importOtherStore(store, read, imported), remark: null };
  };

  const totalBytes = sum(jobs.map(({ bytes }) => bytes));
  let bytesOfDoneParcels = 0;
  let bytesOfThisParcel = 0;
  const onRead = (bytes: number): void => {
    bytesOfThisParcel += bytes;
    const share = totalBytes > 0 ? (bytesOfDoneParcels + bytesOfThisParcel) / totalBytes : 1;
    store.onProgress?.("Reading transcripts", Math.min(1, share));
  };

  const hasLoneWorker = countWorkers() === 1;
  let chatsHandedOn = 0;
  for await (const parcel of readFiles(jobs, workerUrl, onRead)) {
    for (const read of parcel) {
      const { result, remark } = await admit(read);
      const { path, problem } = result;
      const isOldProblem = problem === knownRows.get(path)?.problem;
      if (!isOldProblem || request?.files.has(path) || awaitsReplace(problem)) imported.addProblem(result);
      imported.addProblem({ path, problem: remark, failed: false });
      await batch.add(result);
    }
    bytesOfDoneParcels += sum(parcel.map(({ bytes }) => bytes));
    bytesOfThisParcel = 0;
    onRead(0);
    if (whileReading && hasLoneWorker && bytesOfDoneParcels < totalBytes && imported.chats.size > chatsHandedOn) {
      await whileReading([...imported.chats].slice(chatsHandedOn));
      chatsHandedOn = imported.chats.size;
    }
  }
  await batch.save();
}

/** Merges a file that turned out to be another nem store, and returns what to record of that file. */
async function importOtherStore(store: Store, result: ReadResult, imported: Imported): Promise<ReadResult> {
  try {
    let isAnythingRefused = false;
    for await (const { ingested, events } of mergeStore(store, result.path)) {
      imported.add(ingested, events);
      if (ingested.refused.size + ingested.refusedEntries > 0) isAnythingRefused = true;
    }
    if (!isAnythingRefused) return result;
    // What was refused may be wanted under a later config. An anonymous file row makes nem merge that store again when
    // the config changes.
    return { ...result, file: result.file && anonymiseFileRow(result.file, store.config) };
  } catch (error) {
    // `mergeStore` turns each fault of the other store into a `Failure`. Any other error must stop the import.
    if (!(error instanceof Failure)) throw error;
    return { ...result, file: null, problem: explainError(error), failed: true };
  }
}

function listWarnings({ problems, unrecognised, skippedIn }: Imported): string[] {
  const pathsWithProblem = new Set(problems.map(({ path }) => path));
  const warnings = [
    ...problems.map(({ path, problem }) => `${path}: ${problem}`),
    ...unrecognised.map((path) => `${path}: ${UNRECOGNISED}`),
  ];
  for (const [path, lines] of skippedIn) {
    if (!pathsWithProblem.has(path)) warnings.push(`${path}: skipped ${count(lines, "bad line")}`);
  }
  const more = warnings.length - MOST_WARNINGS;
  if (more <= 0) return warnings;
  return [...warnings.slice(0, MOST_WARNINGS), `and ${more} more, which \`nem doctor\` lists`];
}

/** The totals and the problems of one import. A problem that an earlier import has reported is usually left out. */
export class Imported {
  files = 0;
  events = 0;
  turns = 0;
  /** Whether some files were left unread because of `mostNewBytes`. */
  hasBacklog = false;
  /** The number of bad lines, by file. */
  readonly skippedIn = new Map<string, number>();
  readonly chats = new Set<string>();
  /** Chats that were left out, because the user has forgotten or excluded them. */
  readonly refused = new Set<string>();
  /** The files that no format claims. */
  readonly unrecognised: string[] = [];
  readonly problems: FileProblem[] = [];
  /** The files whose problem stopped their reading. */
  readonly failed = new Set<string>();

  add({ chats, newTurns, refused }: Ingested, events: number): void {
    this.turns += newTurns;
    this.events += events;
    for (const chat of chats) this.chats.add(chat);
    for (const { chat } of refused) {
      if (!this.chats.has(chat)) this.refused.add(chat);
    }
  }

  addProblem({ path, problem, failed }: Pick<ReadResult, "path" | "problem" | "failed">): void {
    if (problem === null) return;
    if (failed) this.failed.add(path);
    if (problem === UNRECOGNISED) this.unrecognised.push(path);
    else this.problems.push({ path, problem });
  }
}

/**
 * What has been read and is not stored yet. A file's cursor is committed together with its events and their derived
 * rows. A table or a database, which is never read from an offset, may take several transactions, and its row in
 * `files` is written with the last.
 */
class Batch {
  private threads: ThreadUpdate[] = [];
  private files: ReadResult[] = [];
  private events = 0;
  /** The threads that ingest has refused. The set outlives a transaction, since one file may take several. */
  private readonly refused = new WeakSet<ThreadUpdate>();

  constructor(
    private readonly store: Store,
    private readonly imported: Imported,
  ) {}

  async add(result: ReadResult): Promise<void> {
    const { threads } = result;
    const isDivisible = threads.every(({ mode }) => mode !== "append" && mode !== "retract");
    let wasDivided = false;
    for (const [index, thread] of threads.entries()) {
      const startsAnotherChat = index > 0 && thread.chat !== threads[index - 1]?.chat;
      if (isDivisible && startsAnotherChat && this.isFull) {
        await this.save();
        this.store.onProgress?.("Storing chats", index / threads.length);
        wasDivided = true;
      }
      this.threads.push(thread);
      this.events += countPackedEvents(thread.events);
    }
    this.files.push(result);
    if (this.isFull || wasDivided) await this.save();
  }

  listChats(): string[] {
    return this.threads.map(({ chat }) => chat);
  }

  async save(): Promise<void> {
    const { threads, files, events, store, imported } = this;
    if (threads.length === 0 && files.length === 0) return;
    this.threads = [];
    this.files = [];
    this.events = 0;

    const ingested = await ingest(store, { threads }, async ({ refused }) => {
      for (const thread of refused) this.refused.add(thread);
      await this.saveFileRows(files);
    });
    imported.add(ingested, events);
    for (const result of files) {
      const gaveAnything = !result.failed || result.events > 0;
      if (result.file?.source && gaveAnything) imported.files++;
      if (result.skippedLines > 0) imported.skippedIn.set(result.path, result.skippedLines);
    }
  }

  private get isFull(): boolean {
    return this.events >= EVENTS_PER_TRANSACTION;
  }

  /**
   * Records how far each file was read. If a file contains a forgotten or excluded chat, its row is "anonymous": it has
   * a hash in place of the path.
   */
  private async saveFileRows(results: readonly ReadResult[]): Promise<void> {
    const { db, config } = this.store;
    const anonymousPaths = results.map(({ path }) => anonymisePath(path));
    const anonymousRows = await loadFileRows(db, anonymousPaths);
    const wasAnonymous = new Set(anonymousRows.map(({ path }) => path));

    const oldPaths: string[] = [];
    const rows: FileRow[] = [];
    for (const { path, file, threads, isSelection } of results) {
      if (!file) continue;
      const anonymousPath = anonymisePath(path);
      // If this pass read none of the file's chats, or only some, the file may still contain the unwanted chat.
      const staysAnonymous = (threads.length === 0 || isSelection) && wasAnonymous.has(anonymousPath);
      const isAnonymous = staysAnonymous || threads.some((thread) => this.refused.has(thread));
      oldPaths.push(path, anonymousPath);
      rows.push(isAnonymous ? anonymiseFileRow(file, config) : file);
    }
    await dropFiles(db, oldPaths);
    await saveFiles(db, rows);
  }
}
