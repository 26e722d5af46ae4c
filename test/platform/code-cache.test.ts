import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCodeCache, writeCodeCache } from "../../src/platform/code-cache.js";
import { machine } from "../support/machine.js";

const CODE = Buffer.from("some compiled code");

async function savedCache() {
  const cache = { folder: await (await machine()).path("compiled"), name: "main", version: "1" };
  writeCodeCache(cache, CODE);
  return cache;
}

test("a new version replaces the old one of that name alone", async () => {
  const cache = await savedCache();
  writeCodeCache({ ...cache, name: "hook" }, CODE);
  writeCodeCache({ ...cache, version: "2" }, CODE);
  expect(readdirSync(cache.folder)).toEqual(["hook-1", "main-2"]);
  expect(readCodeCache({ ...cache, version: "2" })).toEqual(CODE);
});

test("a file that is cut short, zeroed or has any byte changed is not used", async () => {
  const cache = await savedCache();
  const path = join(cache.folder, "main-1");
  const whole = readFileSync(path);
  for (const [at, byte] of whole.entries()) {
    for (const damaged of [whole.subarray(0, at), Buffer.alloc(at), whole.with(at, byte ^ 1)]) {
      writeFileSync(path, damaged);
      expect(readCodeCache(cache)).toBeUndefined();
    }
  }
});
