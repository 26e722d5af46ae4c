/** Writes the history that `--demo` reads. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { buildDemoFiles, DEMO_FOLDER } from "./demo/files.js";

const files = buildDemoFiles();
rmSync(DEMO_FOLDER, { recursive: true, force: true });
mkdirSync(DEMO_FOLDER);
for (const { name, text } of files) writeFileSync(`${DEMO_FOLDER}/${name}`, text, { flag: "wx" });
