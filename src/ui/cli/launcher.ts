#!/usr/bin/env node
/**
 * The program's entry, built as CommonJS, which Node starts soonest. It keeps V8's compiled code in the data folder,
 * which takes 30% off a hook's CPU time. Node has a cache of its own only from version 22.
 */
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Script } from "node:vm";
import { type CodeCache, readCodeCache, writeCodeCache } from "../../platform/code-cache.js";
import { dataFolderOf } from "../../platform/data-folder.js";
import { liveOptionsIn } from "./live-options.js";

const [command = "stats", ...args] = process.argv.slice(2);
const { values, isPlain } = liveOptionsIn(args);
// An agent waits for these two many times a minute, so they have a bundle without the argument parser.
const isLive =
  (command === "hook" && args[0] !== "--help" && args[0] !== "-h") || (command === "statusline" && isPlain);
const filename = join(__dirname, isLive ? "live.cjs" : "main.cjs");

// The argument parser asks for the current folder as it loads. A hook must work without one, since agents delete worktrees.
if (!isLive) {
  try {
    process.cwd();
  } catch {
    console.error("nem: the current folder has been deleted. Change to another, and run this again.");
    process.exit(1);
  }
}

const dataFolder = values["nem-home"] || dataFolderOf({ home: homedir(), variables: process.env }, process.platform);
const cache: CodeCache = {
  folder: join(dataFolder, "compiled"),
  // Code is compiled as it is first run, so each frequent command keeps its own.
  name: isLive ? command : "main",
  version: `${process.version}-${Math.round(statSync(filename).ctimeMs)}`,
};

const cachedData = readCodeCache(cache);
const script = new Script(`(function(require,__dirname){${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData,
});

// Now and then it is saved again, with whatever more that run has compiled.
if ((!cachedData || script.cachedDataRejected || process.pid % 32 === 0) && (isLive || command === "stats")) {
  process.once("exit", (status) => {
    if (status === 0 && existsSync(join(dataFolder, "nem.db"))) writeCodeCache(cache, script.createCachedData());
  });
}
script.runInThisContext()(require, __dirname);
