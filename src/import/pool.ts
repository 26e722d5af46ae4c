import { once } from "node:events";
import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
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
  const wanted = parcels.length < PARCELS_WORTH_WORKERS ? 0 : Math.min(availableParallelism() - 1, MOST_WORKERS);
  // The readers meet new kinds of record all the time, and V8 spent a fifth of the time compiling them again, inlined.
  if (workerUrl && parcels.length >= PARCELS_WORTH_WORKERS)
    process.getBuiltinModule("node:v8").setFlagsFromString("--no-turbo-inlining");
  const done: ReadResult[][] = [];
  const readers = workerUrl ? Array.from({ length: wanted }, () => new Reader(workerUrl, done)) : [];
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

class Reader {
  backlog = 0;
  private readonly worker: Worker;
  private readonly port: MessagePort;
  private readonly failure: Promise<never>;

  constructor(
    url: URL,
    private readonly done: ReadResult[][],
  ) {
    const { port1, port2 } = new MessageChannel();
    this.port = port1.on("message", (results: ReadResult[]) => this.take(results));
    this.worker = new Worker(url, {
      workerData: port2,
      transferList: [port2],
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    this.failure = new Promise((_, reject) => this.worker.once("error", reject));
    // It is raised when this reader is next waited for.
    this.failure.catch(() => undefined);
  }

  read(jobs: readonly ReadJob[]): void {
    this.backlog++;
    this.port.postMessage(jobs);
  }

  /** Takes what has arrived. The main thread is too busy to turn its event loop for that. */
  collect(): void {
    for (let got = receiveMessageOnPort(this.port); got; got = receiveMessageOnPort(this.port)) this.take(got.message);
  }

  next(): Promise<unknown> {
    return Promise.race([once(this.port, "message"), this.failure]);
  }

  stop(): Promise<number> {
    this.port.close();
    return this.worker.terminate();
  }

  private take(results: ReadResult[]): void {
    this.backlog--;
    this.done.push(results);
  }
}
