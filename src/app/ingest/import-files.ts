import { count } from "../../core/numbers.js";
import { sum } from "../../core/statistics.js";
import { idInTable } from "../../core/tables/chat-identity.js";
import { explainError } from "../../platform/errors.js";
import { type FileProblem, findFiles, type Place } from "../../platform/files/find-files.js";
import { UNRECOGNISED } from "../../sources/files/file-types.js";
import { anonymisePath, dropFiles, loadFileRows, saveFiles } from "../../store/archive/files.js";
import type { ThreadUpdate } from "../../store/archive/write-threads.js";
import { explainStoreError } from "../../store/open.js";
import { countPackedEvents } from "../../store/packing.js";
import type { Host } from "../host.js";
import type { Store } from "../store.js";
import { eraseDroppedTitles } from "../stored-titles.js";
import { type Ingested, ingest } from "./ingest.js";
import { mergeStore } from "./merge-store.js";
import { collectLivePlaces, type ImportPlace, listUsualPlaces } from "./places.js";
import { anonymiseFileRow, type ImportRequest, planReads } from "./plan.js";
import { type ReadJob, type ReadResult, STORE_SOURCE } from "./read-file.js";
import { readFiles } from "./read-in-parallel.js";
import { type Admitted, addTable, awaitsReplace, replaceWithTable } from "./tables/corrections.js";
import { isTableThread } from "./tables/placement.js";

/** Imports from these places or, by default, from wherever anything new can be. The host hears what could not be read. */
export async function sync(
  store: Store,
  host: Host,
  places?: readonly Place[],
  request?: ImportRequest,
): Promise<Imported> {
  const all = places ?? [...(await listUsualPlaces(store, host)), ...(await collectLivePlaces(store, host.now()))];
  const workerUrl = new URL("worker.cjs", host.programUrl);
  const imported = await importFiles(store, all, { request, workerUrl });
  for (const warning of warningsOf(imported)) host.warn(warning);
  return imported;
}

const MOST_NAMED = 10;

function warningsOf({ problems, unrecognised, skippedIn }: Imported): string[] {
  const told = new Set(problems.map(({ path }) => path));
  const warnings = [
    ...problems.map(({ path, problem }) => `${path}: ${problem}`),
    ...unrecognised.map((path) => `${path}: ${UNRECOGNISED}`),
    ...[...skippedIn].flatMap(([path, lines]) =>
      told.has(path) ? [] : `${path}: skipped ${count(lines, "bad line")}`,
    ),
  ];
  const more = warnings.length - MOST_NAMED;
  return more > 0 ? [...warnings.slice(0, MOST_NAMED), `and ${more} more, which \`nem doctor\` lists`] : warnings;
}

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

/** Fewer, larger transactions are quicker; this keeps each short enough that a hook never notices. */
const EVENTS_PER_TRANSACTION = 25_000;

/**
 * What has been read and is not stored yet. A file's offset is committed together with its events and their derived
 * rows. A table or a database, which is never read from an offset, may take several transactions, and is noted last.
 */
export class Batch {
  private threads: ThreadUpdate[] = [];
  private files: ReadResult[] = [];
  private events = 0;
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
      if (isDivisible && this.isFull && index > 0 && thread.chat !== threads[index - 1]?.chat) {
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

  /** Stores what waits, if the store must show it before these chats of a table can be placed. */
  async saveNamesakesOf(threads: readonly ThreadUpdate[]): Promise<void> {
    const waiting = new Set(this.threads.map(({ chat }) => idInTable(chat)));
    if (threads.some(({ chat }) => waiting.has(idInTable(chat)))) await this.save();
  }

  async save(): Promise<void> {
    const { threads, files, events, store, imported } = this;
    if (threads.length + files.length === 0) return;
    [this.threads, this.files, this.events] = [[], [], 0];
    const ingested = await ingest(store, { threads }, async ({ refused }) => {
      for (const thread of refused) this.refused.add(thread);
      // A file that gave none of its chats, or only some, is noted as it was before: it may still hold an unwanted one.
      const wasHidden = new Set(
        (
          await loadFileRows(
            store.db,
            files.map(({ path }) => anonymisePath(path)),
          )
        ).map(({ path }) => path),
      );
      const isHidden = ({ path, threads, isSelection }: ReadResult): boolean =>
        ((threads.length === 0 || isSelection) && wasHidden.has(anonymisePath(path))) ||
        threads.some((thread) => this.refused.has(thread));
      await dropFiles(
        store.db,
        files.flatMap(({ file, path }) => (file ? [path, anonymisePath(path)] : [])),
      );
      await saveFiles(
        store.db,
        files.flatMap(
          (result) =>
            (result.file && isHidden(result) ? anonymiseFileRow(result.file, store.config) : result.file) ?? [],
        ),
      );
    });
    imported.add(ingested, events);
    for (const { path, file, events, skippedLines, failed } of files) {
      if (file?.source && (!failed || events > 0)) imported.files++;
      if (skippedLines > 0) imported.skippedIn.set(path, skippedLines);
    }
  }

  private get isFull(): boolean {
    return this.events >= EVENTS_PER_TRANSACTION;
  }
}

/** What one run read. */
export class Imported {
  files = 0;
  events = 0;
  turns = 0;
  /** Some files were left for a caller with more time. */
  hasBacklog = false;
  /** Bad lines, by file. */
  readonly skippedIn = new Map<string, number>();
  readonly chats = new Set<string>();
  /** Chats that were left out, because the user has forgotten or excluded them. */
  readonly refused = new Set<string>();
  /** These three hold only what an earlier run has not told, and the tables that await `--replace`. */
  readonly unrecognised: string[] = [];
  readonly problems: FileProblem[] = [];
  readonly failed = new Set<string>();

  add({ chats, newTurns, refused }: Ingested, events: number): void {
    this.turns += newTurns;
    this.events += events;
    for (const chat of chats) this.chats.add(chat);
    for (const { chat } of refused) if (!this.chats.has(chat)) this.refused.add(chat);
  }
}
