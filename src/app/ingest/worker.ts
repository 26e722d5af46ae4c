import { serveTasks } from "../../platform/worker-pool.js";
import { type ReadJob, readFile } from "./read-file.js";

serveTasks((parcel: readonly ReadJob[]) => parcel.map(readFile));
