/**
 * better-sqlite3 13 ships its binaries, yet from a lock file npm runs node-gyp on it, which needs Python and a
 * compiler, unless the lock file repeats the package's `"gypfile": false`. Denying that version in `allowScripts` is no
 * way out: with no download addresses in the lock file, npm then denies version 12 too, and Node 20 has no addon.
 */

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

test('the lock file has "gypfile": false for better-sqlite3 13, to be put back whenever npm rewrites the file', () => {
  expect(readJson("package-lock.json").packages["node_modules/better-sqlite3-13"].gypfile).toBe(false);
});

test("no rule keeps npm from building better-sqlite3 12", () => {
  const rules = Object.entries(readJson("package.json").allowScripts);
  expect(rules.filter(([name]) => name.startsWith("better-sqlite3"))).toEqual([["better-sqlite3", true]]);
});
