import { once } from "node:events";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { ReadJob, ReadResult } from "../app/ingest/read-file.js";

/** A worker thread that reads parcels of files, and adds their results to `done`. */
export class Reader {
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
