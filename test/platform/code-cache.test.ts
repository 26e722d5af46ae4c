import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { recordBundle, runBundle } from "../../src/platform/code-cache.js";
import { machine } from "../support/machine.js";

/** A bundle that uses both of the names that the build leaves free. */
const BUNDLE = 'require("node:fs").writeFileSync(__dirname + "/ran", "yes"); // no line feed';

function writeCodeCache(bundlePath: string): void {
  const saveBytecode = recordBundle(bundlePath);
  saveBytecode();
  rmSync(join(dirname(bundlePath), "ran"));
}

function overwriteCache(bundlePath: string): void {
  writeCodeCache(bundlePath);
  const folder = dirname(bundlePath);
  const caches = readdirSync(folder).filter((name) => name.endsWith(".cache"));
  expect(caches).toHaveLength(1);
  for (const name of caches) writeFileSync(join(folder, name), "not bytecode");
}

test.each([
  ["its cache", writeCodeCache],
  ["no cache", () => undefined],
  ["a cache that V8 rejects", overwriteCache],
])("a bundle runs with %s", async (_, prepare) => {
  const path = await (await machine()).write("dist/main.cjs", BUNDLE);
  const trace = join(dirname(path), "ran");
  prepare(path);
  expect(existsSync(trace)).toBe(false);
  runBundle(pathToFileURL(path));
  expect(readFileSync(trace, "utf8")).toBe("yes");
});
