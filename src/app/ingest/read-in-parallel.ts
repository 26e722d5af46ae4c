import { availableParallelism } from "node:os";
import { type ReadJob, type ReadResult, readFile } from "./read-file.js";

/** One message's work: enough to be worth sending, and little enough to keep the workers level. */
const PARCEL_BYTES = 16 * 2 ** 20;
/** Below this, starting workers takes longer than reading. */
const PARCELS_WORTH_WORKERS = 4;
/** Each costs memory, and beyond this the one writer cannot keep up. */
const MOST_WORKERS = 3;

/** Reads files, with worker threads if there is much to read. One worker takes a quarter off the main thread's time. */
export async function* readFiles(
  jobs: readonly ReadJob[],
  workerUrl: URL | undefined,
  onRead: ReadJob["onRead"],
): AsyncGenerator<ReadResult[]> {
  const parcels = parcelsOf(jobs);
  const tune = async (flags: string): Promise<void> => (await import("node:v8")).setFlagsFromString(flags);
  if (!workerUrl || parcels.length < PARCELS_WORTH_WORKERS) {
    // V8 would let garbage reach three times what a large table holds.
    if (workerUrl && jobs.some(({ bytes }) => bytes > PARCEL_BYTES)) await tune("--heap-growing-percent=30");
    for (const parcel of parcels) yield parcel.map((job) => readFile({ ...job, onRead }));
    return;
  }
  // The sources meet new kinds of record all the time, and inlining them anew costs an import 6 to 10% more CPU time.
  // Events die young, and taking them for long-lived costs it 20 MiB.
  await tune("--no-turbo-inlining --no-allocation-site-pretenuring");
  const { runJobs: runTasks } = await import("../../platform/worker-pool.js");
  const workers = Math.min(availableParallelism() - 1, MOST_WORKERS);
  yield* runTasks(parcels, { workerUrl, workers, work: (parcel) => parcel.map(readFile) });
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
