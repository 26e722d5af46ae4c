/**
 * The entry point of the background follower, and of the maintenance process that the follower spawns. Only a hook
 * starts the follower; the user has no command for it.
 */

// biome-ignore assist/source/organizeImports: the descriptors must be listed before any other module is loaded
import { INHERITED_DESCRIPTORS } from "./inherited-descriptors.js";
import { closeSync } from "node:fs";
import { MAINTENANCE_ARGUMENT, runMaintenance, followInBackground } from "../../app/live/background-follower.js";
import { logFailure } from "../../app/live/failure-log.js";
import { createHost, readInvocation } from "./host.js";

// The agent may have passed down the descriptor of a lock or a pipe, which must not stay open for as long as the
// follower runs.
for (const descriptor of INHERITED_DESCRIPTORS) closeSync(descriptor);

const quietHost = createHost(readInvocation());
const host = { ...quietHost, warn: (problem: string) => logFailure(quietHost, "follower", problem) };

// Maintenance gets the host that drops warnings. Those are about files with problems, which `nem doctor` lists anyway.
const work = process.argv[2] === MAINTENANCE_ARGUMENT ? runMaintenance(quietHost) : followInBackground(host);
void work.catch((error) => logFailure(host, "follower", error)).finally(() => process.exit());
