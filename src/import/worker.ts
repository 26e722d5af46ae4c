import { parentPort } from "node:worker_threads";
import { type ReadJob, readFile } from "./read-file.js";

parentPort?.on("message", (jobs: readonly ReadJob[]) => parentPort?.postMessage(jobs.map(readFile)));
