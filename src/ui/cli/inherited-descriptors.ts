/** The program imports this first, since merely loading some packages makes Node open descriptors of its own. */

import { listInheritedDescriptors } from "../../platform/descriptors.js";

/** Only `nem run` hands them on. */
export const INHERITED_DESCRIPTORS = process.argv.includes("run") ? listInheritedDescriptors() : [];
