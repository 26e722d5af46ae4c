import { rmSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";

const shared: BuildOptions = { bundle: true, platform: "node", target: "node20.19", format: "esm", outdir: "dist" };

rmSync("dist", { recursive: true, force: true });

await build({ ...shared, entryPoints: ["src/index.ts"], packages: "external" });

// Loading packages file by file would cost more than a whole report, so the program carries them along.
await build({
  ...shared,
  entryPoints: { nem: "src/cli/main.ts", worker: "src/import/worker.ts" },
  splitting: true,
  minify: true,
  mainFields: ["module", "main"],
  external: ["better-sqlite3", "@modelcontextprotocol/sdk", "zod", "@observablehq/plot", "linkedom"],
  banner: { js: 'import{createRequire as __require}from"node:module";const require=__require(import.meta.url);' },
});
