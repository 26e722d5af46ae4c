import { createRequire } from "node:module";
import type { Plugin } from "esbuild";

const olderVersion = createRequire(import.meta.resolve("cli-table3")).resolve("string-width");

/** yargs measures only nem's own help. Its version of string-width would add an eighth to a report, just by loading. */
export const plainStringWidth: Plugin = {
  name: "plain-string-width",
  setup: (build) => build.onResolve({ filter: /^string-width$/ }, () => ({ path: olderVersion })),
};
