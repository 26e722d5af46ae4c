import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { claude, machine, NODE } from "../support/machine.js";

const ADDONS = ["better-sqlite3", "better-sqlite3-13"];

/** A home with these chats, and a copy of the built program that has no package but these. */
async function installed(chats = [claude().turn(0, 60)], packages = ADDONS) {
  const home = await machine(...chats);
  const root = await home.path("installed");
  for (const name of ["dist", "package.json"]) cpSync(name, join(root, name), { recursive: true });
  mkdirSync(join(root, "node_modules"));
  for (const name of packages) symlinkSync(resolve("node_modules", name), join(root, "node_modules", name));
  const spawn = (command: string[], input = "") =>
    spawnSync(command[0], command.slice(1), { env: home.env, cwd: root, input, encoding: "utf8" });
  const run = (words: string[], { node = [NODE], input = "" } = {}) =>
    spawn([...node, join(root, "dist/nem.cjs"), ...words], input);
  const activeSeconds = (node = [NODE]) => {
    const { status, stdout, stderr } = run(["stats", "--json"], { node });
    expect(status, stderr).toBe(0);
    return JSON.parse(stdout).total.active_s;
  };
  return { home, root, spawn, run, activeSeconds };
}

/** Four chats of a minute each, large enough for workers to be started. */
const largeChats = () =>
  [0, 1, 2, 3].map((day) =>
    claude(`chat-${day}`, { start: Date.UTC(2026, 2, 9 + day) })
      .prompt(0)
      .call(20, "Read")
      .result(20, undefined, "x".repeat(17 * 2 ** 20))
      .reply(20),
  );

test("transcripts are read by a Node that has no WebAssembly", async () => {
  expect((await installed()).activeSeconds([NODE, "--jitless"])).toBe(60);
});

test("a Node that forbids `new Function` never reports an empty history", async () => {
  const node = [NODE, "--disallow-code-generation-from-strings"];
  const { status, stdout, stderr } = (await installed()).run(["stats", "--json"], { node });
  // better-sqlite3 13 cannot do without it.
  if (status === 0) expect(JSON.parse(stdout).total.active_s).toBe(60);
  else expect(stderr).toMatch(/^nem: .*Code generation from strings disallowed/);
});

test.each(["skim.wasm", "worker.cjs"])("transcripts are read without %s", async (file) => {
  const { root, activeSeconds } = await installed(largeChats());
  rmSync(join(root, "dist", file));
  expect(activeSeconds()).toBe(240);
});

test.runIf(process.platform === "linux")(
  "transcripts are read with too few addresses for a skimmer or a worker",
  async () => {
    const { activeSeconds } = await installed(largeChats());
    expect(activeSeconds(["sh", "-c", 'ulimit -v 1800000; exec "$@"', "sh", NODE])).toBe(240);
  },
);

test("with no SQLite addon, nem says what to run", async () => {
  const { root, run } = await installed(undefined, []);
  const failure = {
    status: 1,
    stderr: expect.stringMatching(/^nem: the SQLite addon does not load .*Install nem again.*\n$/),
  };
  expect(run(["stats"])).toMatchObject(failure);
  const addon = join(root, "node_modules/better-sqlite3");
  mkdirSync(join(addon, "build/Release"), { recursive: true });
  writeFileSync(join(addon, "package.json"), "{}");
  writeFileSync(join(addon, "build/Release/better_sqlite3.node"), "built for another Node");
  expect(run(["stats"]).stderr).toContain(`Run \`npm rebuild better-sqlite3\` in ${root}\n`);
});

test("the heavy packages are bundled, and load only for the commands that need them", async () => {
  const { root, run, activeSeconds } = await installed();
  const statuses = () => [["report"], ["audit", "."], ["mcp"]].map((words) => run(words).status);
  expect(statuses()).toEqual([0, 0, 0]);
  rmSync(join(root, "dist/vendor"), { recursive: true });
  expect(statuses()).not.toContain(0);
  expect([activeSeconds(), run(["--help"]).status]).toEqual([60, 0]);
});

test("the library needs no package but the SQLite addon", async () => {
  const { spawn } = await installed();
  const script = `import { estimate, openStore } from "nem-timing";
    console.log((await estimate(await openStore())).sample);`;
  expect(spawn([NODE, "--input-type=module"], script)).toMatchObject({ stdout: "0\n", stderr: "" });
});
