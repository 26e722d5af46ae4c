import { resolve } from "node:path";
import type { Plugin } from "esbuild";

/**
 * Bundles better-sqlite3's JavaScript, which saves each hook 6 ms, and leaves its binaries where npm put them.
 * Both versions are pinned, so that the two halves match.
 */
export const sqliteAddons: Plugin = {
  name: "sqlite-addons",
  setup(build) {
    build.onResolve({ filter: /^better-sqlite3.*\.(?:node|json)$/ }, () => ({ external: true }));
    build.onResolve({ filter: /^bindings$/ }, () => ({ path: resolve("scripts/building/addon-12.cjs") }));
    build.onResolve({ filter: /^\.\/binding$/ }, ({ importer }) =>
      importer.includes("better-sqlite3-13") ? { path: resolve("scripts/building/addon-13.cjs") } : undefined,
    );
  },
};
