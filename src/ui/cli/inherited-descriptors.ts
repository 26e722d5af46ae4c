/** The program imports this first, since merely loading some packages makes Node open descriptors of its own. */

import { listInheritedDescriptors } from "../../platform/supervision/descriptors.js";

/** `nem run` hands them on, and the follower closes them. No other command needs the list. */
const isNeeded = process.argv.includes("run") || process.argv[1]?.endsWith("follower.cjs");

export const INHERITED_DESCRIPTORS = isNeeded ? listInheritedDescriptors() : [];
