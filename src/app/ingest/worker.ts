/** The entry of the worker threads that `read-in-parallel.ts` starts. The build makes it `worker.cjs`. */

import { serveJobs } from "../../platform/worker-pool.js";
import { type ReadJob, readFile } from "./read-file.js";

serveJobs((parcel: readonly ReadJob[]) => parcel.map(readFile));
