import { rmSync } from "node:fs";
import asc from "assemblyscript/asc";
import { type BuildOptions, build } from "esbuild";

const shared: BuildOptions = { bundle: true, platform: "node", target: "node20.19", format: "esm", outdir: "dist" };

rmSync("dist", { recursive: true, force: true });

const flags = "-O3 --runtime stub --enable simd --noAssert --initialMemory 2".split(" ");
const compiled = await asc.main(["wasm/skim.ts", "-o", "dist/skim.wasm", ...flags]);
if (compiled.error) throw new Error(String(compiled.stderr));

await build({ ...shared, entryPoints: ["src/index.ts"], packages: "external" });

// Loading packages file by file would cost more than a whole report, so the program carries them along.
await build({
  ...shared,
  entryPoints: { nem: "src/cli/main.ts", worker: "src/import/worker.ts" },
  splitting: true,
  minify: true,
  mainFields: ["module", "main"],
  external: ["better-sqlite3", "@modelcontextprotocol/sdk", "zod", "@observablehq/plot", "linkedom"],
  banner: { js: 'import{createRequire as requireFrom}from"node:module";const require=requireFrom(import.meta.url);' },
});
