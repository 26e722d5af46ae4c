import { basename, join } from "node:path";
import type { BuildOptions, Plugin } from "esbuild";

/**
 * Packages that few commands need, by the file of `dist/vendor/` that holds them. nem's own code is not split off with
 * them: esbuild cannot share code between CommonJS files, and a second copy of `Failure` would be another class.
 */
const HEAVY_PACKAGES: Readonly<Record<string, readonly string[]>> = {
  report: ["@observablehq/plot", "linkedom", "preact", "preact/hooks", "preact/jsx-runtime", "preact-render-to-string"],
  scripts: ["unbash", "yaml"],
  server: ["hono", "hono/cookie", "hono/secure-headers", "hono/streaming", "@hono/node-server"],
  mcp: ["@modelcontextprotocol/server", "@modelcontextprotocol/server/stdio", "zod"],
};

const NAMESPACE = "heavy";

/** For each file, a module that exports its packages under their names. */
export const vendorEntries: readonly BuildOptions[] = Object.entries(HEAVY_PACKAGES).map(([file, names]) => ({
  stdin: { contents: names.map((name) => `export * as "${name}" from "${name}";`).join("\n"), resolveDir: "." },
  outfile: `dist/vendor/${file}.cjs`,
}));

/** Takes these packages from `dist/vendor/`, which is read when the module that imports them is first run. */
export const loadHeavyPackages: Plugin = {
  name: "load-heavy-packages",
  setup(build) {
    build.onResolve({ filter: /^\.\/vendor\//, namespace: NAMESPACE }, () => ({ external: true }));
    build.onResolve({ filter: /^[^.]/ }, ({ path }) => (fileOf(path) ? { path, namespace: NAMESPACE } : undefined));
    build.onLoad({ filter: /^/, namespace: NAMESPACE }, ({ path }) => ({
      contents: `module.exports = require("./vendor/${fileOf(path)}.cjs")["${path}"];`,
    }));
  },
};

/** Fails the build of a bundle that must stay small. */
export const refuseHeavyPackages: Plugin = {
  name: "refuse-heavy-packages",
  setup(build) {
    build.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      fileOf(path) ? { errors: [{ text: `${path} is too heavy for this bundle` }] } : undefined,
    );
  },
};

/**
 * Every hook loads the launcher. What it imports only when needed is taken from a bundle of the same name, and the build
 * fails if it comes to hold the store, the forecaster or the transcript readers.
 */
export const keepLauncherSmall: Plugin = {
  name: "keep-launcher-small",
  setup(build) {
    build.onResolve({ filter: /\/(?:main|on-demand)\.js$/ }, ({ path }) => ({
      path: `./${basename(path, ".js")}.cjs`,
      external: true,
    }));
    build.onLoad({ filter: /[\\/]src[\\/](?:store[\\/]|forecast[\\/]|sources[\\/]index)/ }, ({ path }) => ({
      errors: [{ text: `${path} is too heavy for the hook` }],
    }));
  },
};

/**
 * jsonc-parser's formatter makes 1,200 strings as it loads, which cost a hook about 2 ms. nem never calls it, and
 * esbuild leaves it out only when told that loading it has no other effect.
 */
export const dropJsonFormatter: Plugin = {
  name: "drop-json-formatter",
  setup(build) {
    build.onResolve({ filter: /^\.\/impl\/(?:format|edit)$/ }, ({ path, resolveDir }) =>
      resolveDir.includes("jsonc-parser") ? { path: join(resolveDir, `${path}.js`), sideEffects: false } : undefined,
    );
  },
};

function fileOf(name: string): string | undefined {
  return Object.keys(HEAVY_PACKAGES).find((file) => HEAVY_PACKAGES[file]?.includes(name));
}
