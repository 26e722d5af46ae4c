/** Runs the built program with the given arguments, and saves the bytecode of all that it ran. */

import { recordBundle } from "../../src/platform/code-cache.js";

// The path is saved with the bytecode, so it is relative, and a tarball does not say where it was built.
const saveBytecode = recordBundle("dist/main.cjs");
process.once("exit", saveBytecode);
