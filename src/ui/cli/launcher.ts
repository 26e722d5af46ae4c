#!/usr/bin/env node
/**
 * The program's entry, built as CommonJS, which Node starts soonest. Compiling nem takes longer than a hook's
 * whole job, so this keeps V8's compiled code in the data folder. Node does that by itself only from version 22.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { replaceFile } from "../../platform/atomic-file.js";
import { dataFolderOf } from "../../platform/data-folder.js";

const [command = "stats", option] = process.argv.slice(2);
// An agent waits for these two many times a minute, so they have a bundle without the argument parser.
const isLive =
  (command === "hook" && option !== "--help" && option !== "-h") ||
  (command === "statusline" && process.argv.length === (option === "--wrap" ? 5 : 3));
const filename = join(__dirname, isLive ? "live.cjs" : "main.cjs");

const dataFolder = dataFolderOf({ home: homedir(), variables: process.env }, process.platform);
// Code is compiled as it is first run, so each frequent command keeps its own.
const kind = isLive ? command : "main";
const cachePath = join(dataFolder, "compiled", `${kind}-${process.version}-${Math.round(statSync(filename).ctimeMs)}`);

const cachedData = unlessItFails(() => readFileSync(cachePath));
const script = new Script(`(function(require,__dirname){${readFileSync(filename, "latin1")}\n})`, {
  filename,
  cachedData,
});

// Now and then it is saved again, with whatever more that run has compiled.
if ((!cachedData || script.cachedDataRejected || process.pid % 32 === 0) && (isLive || command === "stats")) {
  process.once("exit", (status) => status === 0 && existsSync(join(dataFolder, "nem.db")) && unlessItFails(saveCache));
}
script.runInThisContext()(require, __dirname);

function saveCache(): void {
  const folder = dirname(cachePath);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder)) if (name.startsWith(kind)) rmSync(join(folder, name), { force: true });
  replaceFile(cachePath, script.createCachedData());
}

/** The cache only saves time. */
function unlessItFails<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
