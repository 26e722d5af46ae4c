import { rmSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";
import { type BuildOptions, build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

const flags = "-O3 --runtime stub --enable simd --noAssert --initialMemory 2".split(" ");
const kernel = await asc.main(["wasm/skim.ts", "-o", "dist/skim.wasm", ...flags]);
if (kernel.error) throw new Error(String(kernel.stderr));

const shared: BuildOptions = { bundle: true, platform: "node", target: "node20.19", outdir: "dist" };

await build({ ...shared, entryPoints: ["src/index.ts"], format: "esm", packages: "external" });

const program: BuildOptions = {
  ...shared,
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  mainFields: ["module", "main"],
  supported: { "dynamic-import": false },
};

await build({ ...program, entryPoints: { nem: "src/ui/cli/launcher.ts" } });

// Loading packages file by file would cost more than a whole report, so the program carries the small ones along.
const { outputFiles } = await build({
  ...program,
  write: false,
  entryPoints: { main: "src/ui/cli/main.ts", live: "src/ui/cli/live.ts", worker: "src/app/ingest/worker.ts" },
  minify: true,
  external: ["*.node", "@modelcontextprotocol/server", "zod", "@observablehq/plot", "linkedom", "yaml", "unbash"],
  // better-sqlite3 would search a dozen folders for its binary. Its version is pinned, so that the two halves match.
  alias: { bindings: "./scripts/bindings.cjs" },
  define: { "import.meta.url": "programUrl" },
  banner: { js: '"use strict";const programUrl=require("node:url").pathToFileURL(__dirname+"/nem.cjs").href;' },
});

// The launcher reads a bundle as ASCII, which is quickest. esbuild leaves regular expressions as they were written.
for (const { path, text } of outputFiles) {
  writeFileSync(
    path,
    text.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );
}
