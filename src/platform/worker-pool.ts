/**
 * Runs jobs on worker threads and on the main thread together. No package is used: tinypool 2.2 and piscina 5.4 both
 * fail inside a bundle, where they cannot find their own worker script, and abort the process under `ulimit -v`.
 * Neither runs jobs on the main thread, which on two cores is one of only two threads that can do the work.
 */

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { MessageChannel, MessagePort, receiveMessageOnPort, Worker, workerData } from "node:worker_threads";

/** How many jobs are sent ahead to each worker, so that it works on while the main thread is busy. */
const JOBS_AHEAD = 12;

export type Pool<Job, Result> = {
  /** A script that calls `serveJobs` with the same `work`. */
  readonly workerUrl: URL;
  readonly workers: number;
  readonly work: (job: Job) => Result;
};

/**
 * Gives each job's result once, in any order. The main thread works too whenever no result is waiting, and so takes
 * over from a worker that cannot start or that dies.
 *
 * Workers take jobs from the front, and the main thread from the back. Each thread has to optimise the code that it
 * runs for itself, and neighbouring jobs run the same code, so this saves a first import 5% of its CPU time.
 */
export async function* runJobs<Job, Result>(
  jobs: readonly Job[],
  { workerUrl, workers, work }: Pool<Job, Result>,
): AsyncGenerator<Result> {
  const queue: Queue<Job, Result> = { waiting: [...jobs], done: [], onChange: () => undefined };
  const { waiting, done } = queue;
  const workerCount = isAddressSpaceLimited() ? 0 : workers;
  const started = Array.from({ length: workerCount }, () => startThread(workerUrl, queue));
  const threads = started.filter((thread) => thread !== undefined);
  try {
    for (;;) {
      for (const thread of threads) {
        thread.collect();
        // Near the end, fewer jobs are sent ahead, so that all threads finish together.
        thread.fill(Math.min(JOBS_AHEAD, Math.ceil(waiting.length / (threads.length + 1))));
      }
      if (done.length > 0) {
        yield* done.splice(0, 1);
      } else if (waiting.length > 0) {
        yield* waiting.splice(-1).map((job) => work(job));
      } else if (threads.some((thread) => thread.isBusy)) {
        await new Promise<void>((wake) => {
          queue.onChange = wake;
        });
      } else {
        return;
      }
    }
  } finally {
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}

/** The worker's side of `runJobs`. */
export function serveJobs<Job, Result>(work: (job: Job) => Result): void {
  const port: unknown = workerData;
  if (!(port instanceof MessagePort)) throw new Error("this script runs only as a worker of a pool");
  port.on("message", (job: Job) => port.postMessage(work(job)));
}

/** Whether `ulimit -v` is set. Under it, a worker that cannot reserve its address space aborts the whole process. */
function isAddressSpaceLimited(): boolean {
  try {
    return /^Max address space +\d/m.test(readFileSync("/proc/self/limits", "utf8"));
  } catch {
    // Only Linux has this file. Elsewhere no limit is assumed.
    return false;
  }
}

type Queue<Job, Result> = { readonly waiting: Job[]; readonly done: Result[]; onChange: () => void };

function startThread<Job, Result>(url: URL, queue: Queue<Job, Result>): Thread<Job, Result> | undefined {
  try {
    return new Thread(url, queue);
  } catch {
    // The system cannot start another thread, or Node's permissions forbid one. The main thread then does the jobs.
    return undefined;
  }
}

/** One worker, and the jobs that it has been sent. */
class Thread<Job, Result> {
  private readonly worker: Worker;
  private readonly port: MessagePort;
  /** The jobs that were sent, oldest first, which is the order in which their results come. */
  private readonly unanswered: Job[] = [];
  private isAlive = true;

  constructor(
    url: URL,
    private readonly queue: Queue<Job, Result>,
  ) {
    const { port1, port2 } = new MessageChannel();
    this.worker = new Worker(url, {
      workerData: port2,
      transferList: [port2],
      // With three workers, V8's default size of young generation raises a large import's memory from 300 to 390 MiB,
      // so the size is limited. A tight limit is 3% slower, so a lone worker gets a looser one, which saves 12 MiB.
      resourceLimits: { maxYoungGenerationSizeMb: availableParallelism() > 2 ? 8 : 24 },
    });
    // A worker's error is followed by its exit. If a job caused the error, the main thread runs that job and throws it.
    this.worker.on("error", () => undefined).once("exit", () => this.handBack());
    this.port = port1.on("message", (result: Result) => this.take(result));
  }

  get isBusy(): boolean {
    return this.unanswered.length > 0;
  }

  /** Sends waiting jobs to the worker until `most` are unanswered. */
  fill(most: number): void {
    if (!this.isAlive) return;
    for (const job of this.queue.waiting.splice(0, most - this.unanswered.length)) {
      this.unanswered.push(job);
      this.port.postMessage(job);
    }
  }

  /**
   * Takes the results that have arrived. It does not wait for message events, since a busy main thread seldom returns
   * to the event loop.
   */
  collect(): void {
    let received = receiveMessageOnPort(this.port);
    while (received) {
      this.take(received.message);
      received = receiveMessageOnPort(this.port);
    }
  }

  stop(): Promise<number> {
    this.port.close();
    return this.worker.terminate();
  }

  private take(result: Result): void {
    this.unanswered.shift();
    this.queue.done.push(result);
    this.queue.onChange();
  }

  /** Returns the jobs of a worker that has exited to the queue. */
  private handBack(): void {
    this.collect();
    this.isAlive = false;
    this.queue.waiting.unshift(...this.unanswered.splice(0));
    this.queue.onChange();
  }
}
