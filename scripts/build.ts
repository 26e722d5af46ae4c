/** Writes `dist/`: the skimmer's WebAssembly, each bundle, the web app, and the licences of all that is bundled. */

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import asc from "assemblyscript/asc";
import { type BuildOptions, build } from "esbuild";
import { keepLauncherSmall, loadHeavyPackages, refuseHeavyPackages, vendorEntries } from "./building/heavy-packages.js";
import { collectLicenceNotices } from "./building/licences.js";
import { plainStringWidth } from "./building/string-width.js";

rmSync("dist", { recursive: true, force: true });

const compilerFlags = "-O3 --runtime stub --enable simd --noAssert --initialMemory 3".split(" ");
const kernel = await asc.main(["wasm/skim.ts", "-o", "dist/skim.wasm", ...compilerFlags]);
if (kernel.error) throw new Error(String(kernel.stderr));

const shared: BuildOptions = { bundle: true, platform: "node", target: "node20.19", mainFields: ["module", "main"] };

const library: BuildOptions = {
  ...shared,
  format: "esm",
  // The CommonJS packages inside the library's bundle call `require`, which a module lacks.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module";const require = requireFrom(import.meta.url);',
  },
};

const commonJs: BuildOptions = { ...shared, format: "cjs", supported: { "dynamic-import": false } };

/** The bundles of the `nem` program are CommonJS, which Node starts sooner than a module. */
const program: BuildOptions = {
  ...commonJs,
  minify: true,
  define: { "import.meta.url": "programUrl" },
  banner: { js: '"use strict";const programUrl=require("node:url").pathToFileURL(__dirname+"/nem.cjs").href;' },
};

const smallBundlePlugins = [refuseHeavyPackages];

const bundles: readonly BuildOptions[] = [
  { ...library, entryPoints: ["src/index.ts"], outfile: "dist/index.js", plugins: smallBundlePlugins },
  {
    ...program,
    entryPoints: ["src/ui/cli/launcher.ts"],
    outfile: "dist/nem.cjs",
    plugins: [keepLauncherSmall],
  },
  {
    ...program,
    entryPoints: ["src/ui/cli/main.ts"],
    outfile: "dist/main.cjs",
    // `nem report` writes the app's stylesheets into its page.
    loader: { ".css": "text" },
    plugins: [loadHeavyPackages, plainStringWidth],
  },
  {
    ...program,
    entryPoints: ["src/app/live/on-demand.ts"],
    outfile: "dist/on-demand.cjs",
    plugins: smallBundlePlugins,
  },
  { ...program, entryPoints: ["src/ui/cli/follower.ts"], outfile: "dist/follower.cjs", plugins: smallBundlePlugins },
  { ...program, entryPoints: ["src/ui/cli/reporter.ts"], outfile: "dist/reporter.cjs", plugins: [loadHeavyPackages] },
  { ...program, entryPoints: ["src/app/ingest/worker.ts"], outfile: "dist/worker.cjs", plugins: smallBundlePlugins },
  {
    ...program,
    entryPoints: ["src/ui/shared/findings/wording.ts"],
    outfile: "dist/wording.cjs",
    plugins: smallBundlePlugins,
  },
  {
    bundle: true,
    minify: true,
    target: "es2022",
    entryPoints: ["app.tsx", "app.css", "index.html", "icon.svg"].map((name) => `src/ui/web/${name}`),
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "dist/web",
  },
  ...vendorEntries.map((entry) => ({ ...commonJs, ...entry, minify: true })),
];

const results = await Promise.all(bundles.map((options) => build({ ...options, metafile: true })));
saveBytecode();

const outputs = results.flatMap(({ metafile }) => Object.values(metafile.outputs));
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  collectLicenceNotices(outputs.flatMap(({ inputs }) => Object.keys(inputs))),
);

/**
 * Saves the bytecode that a report needs, by making one of the demo in a scratch home. If the report fails, as it does
 * where the SQLite addon is not built yet, nem works all the same, and only compiles more as it starts.
 */
function saveBytecode(): void {
  const home = mkdtempSync(join(tmpdir(), "nem-build-"));
  spawnSync(process.execPath, [...process.execArgv, "scripts/building/record-bytecode.ts", "stats", "--demo"], {
    env: { HOME: home, USERPROFILE: home, NEM_HOME: home },
    stdio: "ignore",
  });
  rmSync(home, { recursive: true, force: true });
}
