import { type MessagePort, workerData } from "node:worker_threads";
import { type ReadJob, readFile } from "./read-file.js";

const port: MessagePort = workerData;
port.on("message", (jobs: readonly ReadJob[]) => port.postMessage(jobs.map(readFile)));
