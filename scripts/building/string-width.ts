import { createRequire } from "node:module";
import type { Plugin } from "esbuild";

const olderVersion = createRequire(import.meta.resolve("cli-table3")).resolve("string-width");

/**
 * Gives yargs the older string-width that cli-table3 uses. Just loading the newer one makes `nem stats` take a sixth
 * more CPU time, and yargs measures only nem's own help, which needs nothing of it.
 */
export const plainStringWidth: Plugin = {
  name: "plain-string-width",
  setup: (build) => build.onResolve({ filter: /^string-width$/ }, () => ({ path: olderVersion })),
};
