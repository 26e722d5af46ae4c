import { serveJobs } from "../../platform/worker-pool.js";
import { type ReadJob, readFile } from "./read-file.js";

serveJobs((parcel: readonly ReadJob[]) => parcel.map(readFile));
