/** Divides an import's files into parcels, and shares those between this thread and workers. */

import { availableParallelism } from "node:os";
import { type ReadJob, type ReadResult, readFile } from "./read-file.js";

/**
 * A parcel is the files sent to a worker in one message: enough to be worth sending, and few enough to balance the
 * load.
 */
const PARCEL_BYTES = 16 * 2 ** 20;
/** With fewer parcels than this, starting workers takes longer than reading. */
const PARCELS_WORTH_WORKERS = 4;
/** Each worker costs memory, and the one thread that writes to the store cannot keep up with more. */
const MOST_WORKERS = 3;

/**
 * Yields each parcel's results. Workers are used if there is much to read: a single worker cuts the main thread's time
 * by a quarter.
 */
export async function* readFiles(
  jobs: readonly ReadJob[],
  workerUrl: URL | undefined,
  onRead: ReadJob["onRead"],
): AsyncGenerator<ReadResult[]> {
  const parcels = divideIntoParcels(jobs);
  if (!workerUrl || parcels.length < PARCELS_WORTH_WORKERS) {
    if (jobs.some(({ bytes }) => bytes > PARCEL_BYTES)) await limitHeapGrowth();
    for (const parcel of parcels) yield parcel.map((job) => readFile({ ...job, onRead }));
    return;
  }
  await tuneV8ForImport();
  const { runJobs } = await import("../../platform/worker-pool.js");
  yield* runJobs(parcels, { workerUrl, workers: countWorkers(), work: (parcel) => parcel.map(readFile) });
}

/** How many workers a large import has. */
export function countWorkers(): number {
  return Math.min(availableParallelism() - 1, MOST_WORKERS);
}

function divideIntoParcels(jobs: readonly ReadJob[]): ReadJob[][] {
  const parcels: ReadJob[][] = [];
  let parcel: ReadJob[] = [];
  let parcelBytes = 0;
  for (const job of jobs) {
    parcel.push(job);
    parcelBytes += job.bytes;
    if (parcelBytes >= PARCEL_BYTES) {
      parcels.push(parcel);
      parcel = [];
      parcelBytes = 0;
    }
  }
  if (parcel.length > 0) parcels.push(parcel);
  return parcels;
}

/** Sets V8 flags for a large import. `node:v8` is loaded only here, since most imports are small and need no flags. */
async function tuneV8ForImport(): Promise<void> {
  const v8 = await import("node:v8");
  // The readers keep meeting new shapes of record, and V8 would inline their code again each time, which costs 10 to
  // 25% more CPU time.
  v8.setFlagsFromString("--no-turbo-inlining");
  // Events are short-lived. If V8 allocates them as long-lived, that costs 15 MiB, which is too much for three workers
  // within a memory budget of 300 MiB.
  v8.setFlagsFromString("--no-allocation-site-pretenuring");
  // The import keeps the cores busy, so the garbage collector's helper threads only add 1% of overhead.
  v8.setFlagsFromString("--no-parallel-scavenge");
}

/**
 * A large table is in memory as a whole, and V8 would let the heap reach four times that before it collects. Stopping at
 * twice brings the import of a million rows from 420 to 285 MiB. That takes no longer, unless they are all one chat.
 */
async function limitHeapGrowth(): Promise<void> {
  const v8 = await import("node:v8");
  v8.setFlagsFromString("--heap-growing-percent=100");
}
