/**
 * Runs a CommonJS bundle from the bytecode that the build saved beside it. Compiling the main bundle is otherwise a
 * fifth of `nem stats`. Node's own compile cache needs Node 22, and a folder to write to.
 */

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";

/** Runs a bundle that exports nothing. */
export function runBundle(url: URL): void {
  const path = fileURLToPath(url);
  runScript(compileBundle(path, readCodeCache(path)), path);
}

/**
 * For the build: runs a bundle, and returns a function that saves the bytecode of whatever has run by then. That of every
 * function would be several times the size, and take about as long to load as it saves.
 */
export function recordBundle(bundlePath: string): () => void {
  const script = compileBundle(bundlePath);
  runScript(script, bundlePath);
  return () => writeFileSync(nameCodeCache(bundlePath), script.createCachedData());
}

function runScript(script: Script, bundlePath: string): void {
  const path = resolve(bundlePath);
  script.runInThisContext()(createRequire(path), dirname(path));
}

/** Compiles a bundle to a function. V8 ignores `cachedData` that was made under other flags, and compiles as usual. */
function compileBundle(path: string, cachedData?: Buffer): Script {
  const source = `(function(require,__dirname){${readFileSync(path, "utf8")}\n})`;
  return new Script(source, { filename: path, cachedData });
}

/** Bytecode fits only the Node that made it, so the file's name says which that was. */
function nameCodeCache(bundlePath: string): string {
  return `${bundlePath}.${process.versions.v8}-${process.platform}-${process.arch}.cache`;
}

function readCodeCache(bundlePath: string): Buffer | undefined {
  try {
    return readFileSync(nameCodeCache(bundlePath));
  } catch {
    // Another Node built nem. The bundle is then compiled from its source.
    return undefined;
  }
}
