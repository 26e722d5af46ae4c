/**
 * The entry of the background follower, and of the process that does its maintenance. A hook starts it; no command
 * does.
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

// `nem doctor` lists the files that have problems, so maintenance does not log them.
const work = process.argv[2] === MAINTENANCE_ARGUMENT ? runMaintenance(quietHost) : followInBackground(host);
void work.catch((error) => logFailure(host, "follower", error)).finally(() => process.exit());
