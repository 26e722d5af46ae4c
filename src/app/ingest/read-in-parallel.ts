import { availableParallelism } from "node:os";
import { type ReadJob, type ReadResult, readFile } from "./read-file.js";

/** One message's work: enough to be worth sending, and little enough to keep the workers level. */
const PARCEL_BYTES = 16 * 2 ** 20;
/** Below this, starting workers takes longer than reading. */
const PARCELS_WORTH_WORKERS = 4;
/** Each costs memory, and beyond this the one writer cannot keep up. */
const MOST_WORKERS = 3;
/** Parcels sent ahead to each worker, so that it reads on while the main thread is busy. */
const PARCELS_AHEAD = 6;

/** Reads files, with worker threads if there is much to read. The main thread reads whenever it has nothing to store. */
export async function* readFiles(jobs: readonly ReadJob[], workerUrl: URL | undefined): AsyncGenerator<ReadResult[]> {
  const parcels = parcelsOf(jobs);
  if (!workerUrl || parcels.length < PARCELS_WORTH_WORKERS) {
    for (const parcel of parcels) yield parcel.map(readFile);
    return;
  }
  // The sources meet new kinds of record all the time, and V8 would spend a fifth of the time inlining them anew.
  // Its helper threads for garbage would only take the readers' cores.
  (await import("node:v8")).setFlagsFromString("--no-turbo-inlining --no-parallel-scavenge");
  const { Reader } = await import("../../platform/worker-client.js");
  const done: ReadResult[][] = [];
  const readers = Array.from(
    { length: Math.min(availableParallelism() - 1, MOST_WORKERS) },
    () => new Reader(workerUrl, done),
  );
  try {
    for (;;) {
      for (const reader of readers) {
        // Near the end, less is sent ahead, so that all finish together.
        const ahead = Math.min(PARCELS_AHEAD, Math.ceil(parcels.length / (readers.length + 1)));
        for (const parcel of parcels.splice(0, ahead - reader.backlog)) reader.read(parcel);
      }
      const results = done.shift() ?? parcels.shift()?.map(readFile);
      const busy = readers.filter((reader) => reader.backlog > 0);
      if (results) yield results;
      else if (busy.length === 0) return;
      else await Promise.race(busy.map((reader) => reader.next()));
      for (const reader of readers) reader.collect();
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
