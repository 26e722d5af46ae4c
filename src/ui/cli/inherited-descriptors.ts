/**
 * Lists the file descriptors that nem inherited. `main.ts` and `follower.ts` import this file first, since merely
 * loading some packages makes Node open descriptors of its own.
 */

import { listInheritedDescriptors } from "../../platform/supervision/descriptors.js";

/**
 * `nem run` hands the inherited descriptors to its command, and the follower closes them. Nothing else needs the list.
 */
const isNeeded = process.argv.includes("run") || process.argv[1]?.endsWith("follower.cjs");

export const INHERITED_DESCRIPTORS = isNeeded ? listInheritedDescriptors() : [];
