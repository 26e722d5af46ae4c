import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

function checkRings(files) {
  const root = mkdtempSync(join(tmpdir(), "nem-rings-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return spawnSync(process.execPath, ["--import", "tsx", "scripts/check-rings.ts", root], { encoding: "utf8" });
}

const ONE_WAY = {
  "app/a/one.ts": 'import { two } from "../b/two.js";',
  "app/b/two.ts": 'import type { Leaf } from "../leaf.js";',
  "app/leaf.ts": '// import { other } from "./a/other.js";',
  "app/a/other.ts": 'import "../leaf.js";',
};

test("imports that go one way pass", () => {
  expect(checkRings(ONE_WAY)).toMatchObject({ status: 0, stderr: "" });
});

test("a ring of two folders and a file fails, though no files form a cycle", () => {
  const { status, stderr } = checkRings({
    ...ONE_WAY,
    "app/leaf.ts": 'export { other } from "./a/other.js";',
    "app/a/other.ts": "",
  });
  expect(status).toBe(1);
  expect(stderr.trimEnd().split("\n").slice(1)).toEqual([
    "  app/a/one.ts imports app/b/two.js",
    "  app/b/two.ts imports app/leaf.js",
    "  app/leaf.ts imports app/a/other.js",
  ]);
});
