/**
 * better-sqlite3 13 ships its binaries, yet from a lock file npm runs node-gyp on it, which needs Python and a
 * compiler, unless the lock file repeats the package's `"gypfile": false`. Denying that version in `allowScripts` is no
 * way out: with no download addresses in the lock file, npm then denies version 12 too, and Node 20 has no addon.
 */

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { machine, NODE } from "../support/machine.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

test('the lock file has "gypfile": false for better-sqlite3 13, to be put back whenever npm rewrites the file', () => {
  expect(readJson("package-lock.json").packages["node_modules/better-sqlite3-13"].gypfile).toBe(false);
});

test("no rule keeps npm from building better-sqlite3 12", () => {
  const rules = Object.entries(readJson("package.json").allowScripts);
  expect(rules.filter(([name]) => name.startsWith("better-sqlite3"))).toEqual([["better-sqlite3", true]]);
});

test("the lock file names no registry", () => {
  expect(readFileSync("package-lock.json", "utf8")).not.toContain('"resolved"');
});

test("a Node that is too old is told which versions work", async () => {
  const home = await machine();
  const asOldNode = "data:text/javascript,delete process.getBuiltinModule";
  const run = spawnSync(NODE, ["--import", asOldNode, "dist/nem.cjs", "stats"], { env: home.env, encoding: "utf8" });
  expect(run).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^nem: Node v[\d.]+ is not supported\. Use Node 22\.14 or later.*\n$/),
  });
});

/** A package with nem's `prepare` script, and a build that only prints a word. */
async function preparable({ hasTools }) {
  const home = await machine();
  const folder = await home.path("clone");
  cpSync("scripts/prepare.mjs", join(folder, "prepare.mjs"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts: { build: "echo BUILT" } }));
  if (hasTools) {
    mkdirSync(join(folder, "node_modules"));
    writeFileSync(join(folder, "node_modules/tsx.js"), "");
  }
  const env = { ...home.env, PATH: process.env.PATH, npm_config_update_notifier: "false" };
  const prepare = (more = {}) =>
    spawnSync(NODE, ["prepare.mjs"], { cwd: folder, env: { ...env, ...more }, encoding: "utf8" });
  return { folder: realpathSync(folder), prepare };
}

test("an install from a git URL builds once, when the clone is packed", async () => {
  const { folder, prepare } = await preparable({ hasTools: true });
  const fromGit = { _PACOTE_NO_PREPARE_: "git+file:///repository" };
  expect(prepare({ ...fromGit, INIT_CWD: folder })).toMatchObject({ status: 0, stdout: "" });
  // The variable is also set when the clone is packed for a project that is itself installed from a git URL.
  expect(prepare({ ...fromGit, INIT_CWD: join(folder, "..") }).stdout).toContain("BUILT");
});

test.each([{ npm_config_global: "true" }, { npm_config_location: "global" }])(
  "an install in npm's clone that inherits %o is stopped, even if build tools are found",
  async (flag) => {
    const { folder, prepare } = await preparable({ hasTools: true });
    const fromGit = { _PACOTE_NO_PREPARE_: "git+file:///repository", INIT_CWD: folder, npm_package_version: "1.2.3" };
    expect(prepare({ ...fromGit, ...flag })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("npm pack URL && npm install -g ./nem-timing-1.2.3.tgz"),
    });
  },
);

test("a global install builds when it packs the clone, as npm 12 does, or links the user's own", async () => {
  const { folder, prepare } = await preparable({ hasTools: true });
  expect(prepare({ npm_config_global: "true", INIT_CWD: folder }).stdout).toContain("BUILT");
});

test("with no build tools, the install says what to run", async () => {
  const { prepare } = await preparable({ hasTools: false });
  expect(prepare()).toMatchObject({ status: 1, stderr: expect.stringContaining("npm ci --include=dev") });
});
