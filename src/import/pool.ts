import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { type ReadJob, type ReadResult, readFile } from "./read-file.js";

/** One message's work: enough to be worth sending, and little enough to keep the workers level. */
const PARCEL_BYTES = 16 * 2 ** 20;
/** Below this, starting workers takes longer than reading. */
const PARCELS_WORTH_WORKERS = 4;
/** Each costs memory, and beyond this the one writer cannot keep up. */
const MOST_WORKERS = 4;
/** Parcels sent ahead to each worker, so that it reads on while the main thread writes. */
const PARCELS_AHEAD = 4;

/** Reads files, on worker threads if there is much to read. Results come in the order of the jobs. */
export async function* readFiles(jobs: readonly ReadJob[], workerUrl: URL | undefined): AsyncGenerator<ReadResult[]> {
  const parcels = parcelsOf(jobs);
  if (!workerUrl || parcels.length < PARCELS_WORTH_WORKERS) {
    for (const parcel of parcels) yield parcel.map(readFile);
    return;
  }
  const readers = Array.from({ length: Math.min(availableParallelism(), MOST_WORKERS) }, () => new Reader(workerUrl));
  const results: Promise<ReadResult[]>[] = [];
  try {
    while (parcels.length > 0 || results.length > 0) {
      for (const parcel of parcels.splice(0, readers.length * PARCELS_AHEAD - results.length)) {
        results.push(readers.reduce((a, b) => (b.backlog < a.backlog ? b : a)).read(parcel));
      }
      yield (await results.shift()) ?? [];
    }
  } finally {
    await Promise.all(readers.map((reader) => reader.stop()));
  }
}

function parcelsOf(jobs: readonly ReadJob[]): ReadJob[][] {
  const parcels: ReadJob[][] = [];
  let bytes = Infinity;
  for (const job of jobs) {
    if (bytes >= PARCEL_BYTES) {
      parcels.push([]);
      bytes = 0;
    }
    parcels.at(-1)?.push(job);
    bytes += job.bytes;
  }
  return parcels;
}

class Reader {
  private readonly worker: Worker;
  private readonly waiting: { resolve(results: ReadResult[]): void; reject(error: unknown): void }[] = [];

  constructor(url: URL) {
    this.worker = new Worker(url, { resourceLimits: { maxYoungGenerationSizeMb: 8 } });
    this.worker.on("message", (results: ReadResult[]) => this.waiting.shift()?.resolve(results));
    this.worker.on("error", (error) => {
      for (const { reject } of this.waiting.splice(0)) reject(error);
    });
  }

  get backlog(): number {
    return this.waiting.length;
  }

  read(jobs: readonly ReadJob[]): Promise<ReadResult[]> {
    const results = new Promise<ReadResult[]>((resolve, reject) => this.waiting.push({ resolve, reject }));
    // The failure is raised when these results' turn comes.
    results.catch(() => undefined);
    this.worker.postMessage(jobs);
    return results;
  }

  stop(): Promise<number> {
    return this.worker.terminate();
  }
}
