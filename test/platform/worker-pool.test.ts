import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { runJobs } from "../../src/platform/worker-pool.js";
import { machine } from "../support/machine.js";

const TASKS = Array.from({ length: 40 }, (_, task) => task);

/** A worker that runs this before it answers each task. */
async function workerThat(statement: string): Promise<URL> {
  const script = `const port = require("node:worker_threads").workerData;
    let answered = 0;
    port.on("message", (task) => { ${statement}; answered++; port.postMessage({ task, by: "worker" }); });`;
  return pathToFileURL(await (await machine()).write("worker.cjs", script));
}

/** Who did each task, having checked that each was done once. */
async function doneBy(workerUrl: URL): Promise<string[]> {
  const results = [];
  for await (const result of runJobs(TASKS, { workerUrl, workers: 2, work: (task) => ({ task, by: "main" }) }))
    results.push(result);
  expect(results.map(({ task }) => task).sort((a, b) => a - b)).toEqual(TASKS);
  return results.map(({ by }) => by);
}

test("the workers and the main thread share the tasks", async () => {
  expect(new Set(await doneBy(await workerThat("")))).toEqual(new Set(["main", "worker"]));
});

test.each(["throw new Error()", "process.exit(0)"])("what a worker leaves at `%s` is still done", async (end) => {
  const workers = (await doneBy(await workerThat(`if (answered === 2) ${end}`))).filter((by) => by === "worker");
  expect(workers).toHaveLength(4);
});

test.each(["file:///no/such/worker.cjs", "about:blank"])(
  "with no worker at %s, the main thread does all",
  async (url) => {
    expect(await doneBy(new URL(url))).not.toContain("worker");
  },
);
