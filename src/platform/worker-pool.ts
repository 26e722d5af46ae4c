import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { MessageChannel, MessagePort, receiveMessageOnPort, Worker, workerData } from "node:worker_threads";

/** Tasks sent ahead to each worker, so that it works on while the main thread is busy. */
const TASKS_AHEAD = 6;

export type Pool<Task, Result> = {
  /** A script that calls `serveTasks` with the same `work`. */
  readonly workerUrl: URL;
  readonly workers: number;
  readonly work: (task: Task) => Result;
};

/**
 * Gives each task's result once, in any order. The main thread works too whenever no result is waiting, and so takes
 * over from a worker that cannot start or that dies.
 */
export async function* runJobs<Task, Result>(
  tasks: readonly Task[],
  { workerUrl, workers, work }: Pool<Task, Result>,
): AsyncGenerator<Result> {
  const queue: Queue<Task, Result> = { waiting: [...tasks], done: [], onChange: () => undefined };
  const { waiting, done } = queue;
  const length = isAddressSpaceLimited() ? 0 : workers;
  const threads = Array.from({ length }, () => startThread(workerUrl, queue)).filter((thread) => !!thread);
  try {
    for (;;) {
      for (const thread of threads) {
        thread.collect();
        // Near the end, less is sent ahead, so that all finish together.
        thread.fill(Math.min(TASKS_AHEAD, Math.ceil(waiting.length / (threads.length + 1))));
      }
      if (done.length > 0) yield* done.splice(0, 1);
      else if (waiting.length > 0) yield* waiting.splice(0, 1).map((task) => work(task));
      else if (threads.some((thread) => thread.isBusy)) await new Promise<void>((wake) => (queue.onChange = wake));
      else return;
    }
  } finally {
    await Promise.all(threads.map((thread) => thread.stop()));
  }
}

/** The worker's side of `runTasks`. */
export function serveJobs<Task, Result>(work: (task: Task) => Result): void {
  const port: unknown = workerData;
  if (!(port instanceof MessagePort)) throw new Error("this script runs only as a worker of a pool");
  port.on("message", (task: Task) => port.postMessage(work(task)));
}

/** Under `ulimit -v`, a worker that cannot reserve its addresses aborts the whole process. */
function isAddressSpaceLimited(): boolean {
  try {
    return /^Max address space +\d/m.test(readFileSync("/proc/self/limits", "utf8"));
  } catch {
    // Only Linux has this file.
    return false;
  }
}

type Queue<Task, Result> = { readonly waiting: Task[]; readonly done: Result[]; onChange: () => void };

function startThread<Task, Result>(url: URL, queue: Queue<Task, Result>): Thread<Task, Result> | undefined {
  try {
    return new Thread(url, queue);
  } catch {
    // The system has no thread to give, or Node's permissions forbid it.
    return undefined;
  }
}

class Thread<Task, Result> {
  private readonly worker: Worker;
  private readonly port: MessagePort;
  /** Oldest first, which is the order of the answers. */
  private readonly unanswered: Task[] = [];
  private isAlive = true;

  constructor(
    url: URL,
    private readonly queue: Queue<Task, Result>,
  ) {
    const { port1, port2 } = new MessageChannel();
    this.worker = new Worker(url, {
      workerData: port2,
      transferList: [port2],
      // The default costs 15 MiB more for each worker, and saves 3% of the time. Only a lone worker can afford it.
      resourceLimits: availableParallelism() > 2 ? { maxYoungGenerationSizeMb: 8 } : {},
    });
    // An error is followed by the exit. If a task caused it, the main thread meets it again.
    this.worker.on("error", () => undefined).once("exit", () => this.handBack());
    this.port = port1.on("message", (result: Result) => this.take(result));
  }

  get isBusy(): boolean {
    return this.unanswered.length > 0;
  }

  /** Sends waiting tasks until this many are unanswered. */
  fill(most: number): void {
    if (!this.isAlive) return;
    for (const task of this.queue.waiting.splice(0, most - this.unanswered.length)) {
      this.unanswered.push(task);
      this.port.postMessage(task);
    }
  }

  /** Takes what has arrived. The main thread is too busy to turn its event loop for that. */
  collect(): void {
    for (let got = receiveMessageOnPort(this.port); got; got = receiveMessageOnPort(this.port)) this.take(got.message);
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

  private handBack(): void {
    this.collect();
    this.isAlive = false;
    this.queue.waiting.unshift(...this.unanswered.splice(0));
    this.queue.onChange();
  }
}
