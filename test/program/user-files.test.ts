/** Settings and output files keep their links, owner and permissions, and no failure or kill leaves half a change. */

import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { describe, expect, test } from "vitest";
import { CONFIG, read, SETTINGS, snapshot, withAgents } from "../support/agent-settings.js";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";

const IS_ROOT = process.getuid() === 0;
const OTHER_USER = 4321;

/** The variables that make a started nem do `action` at its rename of that number. */
function atRename(home, number, action) {
  const preload = home.write(
    "nem-fault.cjs",
    `const fs = require("node:fs");
    const { renameSync } = fs;
    let count = 0;
    fs.renameSync = (from, to) => {
      if (++count === ${number}) { ${action} }
      renameSync(from, to);
    };`,
  );
  return { NODE_OPTIONS: `--require ${preload}` };
}

const FAIL = 'throw Object.assign(new Error("full"), { code: "ENOSPC" });';
const KILL = 'process.kill(process.pid, "SIGKILL");';

function inShell(home, script, command) {
  const args = ["-c", script, "sh", NODE, PROGRAM, ...command.split(" ")];
  return spawnSync("sh", args, { env: home.env, cwd: home.home, encoding: "utf8" });
}

/** A limit on the size of files fails a write just as a full disk does. */
const ON_FULL_DISK = 'trap "" XFSZ; ulimit -f 4; exec "$@"';

function textInDataFolder(home) {
  const paths = fs.readdirSync(home.path("nem"), { recursive: true }).map((path) => `nem/${path}`);
  return paths.flatMap((path) => (fs.statSync(home.path(path)).isFile() ? read(home, path) : [])).join();
}

describe.each([
  ["setup --yes", [], "setup --undo --yes"],
  ["setup --undo --yes", ["setup --yes"], "setup --yes"],
])("%s", (command, earlier, opposite) => {
  async function prepare() {
    const home = withAgents('{"model": "opus"}');
    fs.linkSync(home.path(CONFIG), home.path("linked.toml"));
    for (const one of earlier) await home.text(one);
    const before = snapshot(home);
    // Setup writes the path of its own Node, so the expected files must come from the Node that the tests start.
    expect((await home.spawn(command)).status).toBe(0);
    const after = snapshot(home);
    await home.text(opposite);
    return { home, before, after };
  }

  test("that fails at any file changes none", async () => {
    const { home, before, after } = await prepare();
    let number = 1;
    for (; (await home.spawn(command, atRename(home, number, FAIL))).status === 1; number++)
      expect(snapshot(home)).toEqual(before);
    expect(number).toBeGreaterThan(6);
    expect(snapshot(home)).toEqual(after);
  });

  test("that is killed at any file is finished or dropped by the next command", async () => {
    const { home, before, after } = await prepare();
    let number = 1;
    for (; (await home.spawn(command, atRename(home, number, KILL))).signal; number++) {
      await home.text("--version");
      // The first two renames are the log's.
      expect(snapshot(home)).toEqual(number <= 2 ? before : after);
      expect(fs.readdirSync(home.path("nem")).filter((name) => name !== "setup.json")).toEqual([]);
      await home.text(opposite);
      expect(snapshot(home)).toEqual(before);
    }
    expect(number).toBeGreaterThan(6);
  });

  test("is not cut short by Ctrl-C", async () => {
    const { home, after } = await prepare();
    await home.spawn(command, atRename(home, 5, 'process.kill(process.pid, "SIGINT");'));
    expect(snapshot(home)).toEqual(after);
  });

  test("changes nothing if one file is read-only", async () => {
    const { home, before } = await prepare();
    fs.chmodSync(home.path(CONFIG), 0o444);
    expect(await home.run(command)).toMatchObject({ status: 1, stderr: expect.stringContaining("it is read-only") });
    expect(snapshot(home)).toEqual(before);
  });
});

test("a killed setup is not finished over what the user has written since", async () => {
  const home = withAgents("{}");
  await home.spawn("setup --yes", atRename(home, 4, KILL));
  home.write(SETTINGS, '{"model": "opus"}');
  expect((await home.run("--version")).stderr).toContain("cut short");
  expect(read(home, SETTINGS)).toBe('{"model": "opus"}');
});

test("audit --fix that fails at its second project leaves the first as it was", async () => {
  const home = machine();
  for (const project of ["api", "web"]) home.write(`code/${project}/loop.sh`, "claude -p go\n");
  const before = snapshot(home);
  expect((await home.spawn("audit code --fix --yes", atRename(home, 4, FAIL))).status).toBe(1);
  expect(snapshot(home)).toEqual(before);
});

test("setup on a full disk changes nothing", () => {
  const home = withAgents("{}");
  home.write(CONFIG, `# ${"x".repeat(9000)}\n`);
  const before = snapshot(home);
  expect(inShell(home, ON_FULL_DISK, "setup --yes").status).toBe(1);
  expect(snapshot(home)).toEqual(before);
});

test("settings that are mounted by themselves, and so cannot be replaced, are written in place", async () => {
  const home = withAgents("{}");
  // The fifth rename is that of config.toml.
  const busy = 'throw Object.assign(new Error("busy"), { code: "EBUSY" });';
  expect((await home.spawn("setup --yes", atRename(home, 5, busy))).status).toBe(0);
  expect(read(home, CONFIG)).toContain("mcp_servers.nem");
});

test.runIf(IS_ROOT)("in another user's home, root takes nothing over", async () => {
  const home = withAgents("{}");
  const listPaths = () => ["", ...fs.readdirSync(home.home, { recursive: true })];
  for (const path of listPaths()) fs.chownSync(home.path(path), OTHER_USER, OTHER_USER);
  fs.chmodSync(home.path(SETTINGS), 0o640);
  await home.text("setup --yes --tell-time", { NEM_HOME: undefined });
  const isTakenOver = ({ uid, gid }) => uid !== OTHER_USER || gid !== OTHER_USER;
  expect(listPaths().filter((path) => isTakenOver(fs.statSync(home.path(path))))).toEqual([]);
  expect(fs.statSync(home.path(SETTINGS)).mode & 0o777).toBe(0o640);
});

describe("the data folder", () => {
  test("gets nothing from any settings file, even while setup is under way", async () => {
    const home = withAgents('{"env": {"KEY": "sesame"}, "statusLine": {"type": "command", "command": "up sesame"}}');
    home.write(".claude.json", '{"primaryApiKey": "sesame"}');
    home.write(CONFIG, 'token = "sesame"\n');
    home.write(".gemini/settings.json", "// sesame\n{}");
    await home.spawn("setup --yes", atRename(home, 5, KILL));
    expect(textInDataFolder(home)).not.toContain("sesame");
    await home.text("setup --undo --yes");
    expect(textInDataFolder(home)).not.toContain("sesame");
  });

  test.each(["stats", "hook"])("loses the copies of earlier releases at the next `nem %s`", async (command) => {
    const home = machine();
    home.write("nem/backups/2026-03-01T09-00-00-000Z/1f-.claude.json", "sesame");
    home.write("nem/backups/2026-03-02T09-00-00-000Z-0a1b/2-.claude.json", "sesame");
    home.write("nem/backups/mine/notes.txt", "mine");
    home.write("nem/setup.json", JSON.stringify({ "/a.json": "// sesame\n{}", "/b.json": "{ }\n" }));
    await home.spawn(command, { input: JSON.stringify({ session_id: "s", hook_event_name: "Stop" }) });
    expect(fs.readdirSync(home.path("nem/backups"))).toEqual(["mine"]);
    expect(JSON.parse(read(home, "nem/setup.json"))).toEqual({ "/a.json": true, "/b.json": "{ }\n" });
  });
});

describe("a file of output", () => {
  const EXPORT = "export --demo --kind events --out";

  test.each([EXPORT, "report --demo --out"])("is as it was after `%s` has failed", (command) => {
    const home = machine();
    home.write("good", "good");
    const before = snapshot(home);
    for (const name of ["good", "new"]) {
      const { status, stderr } = inShell(home, ON_FULL_DISK, `${command} ${name}`);
      expect([status, stderr]).toEqual([1, expect.stringContaining(`cannot write ${home.path(name)}`)]);
    }
    expect(snapshot(home)).toEqual(before);
  });

  test.each([EXPORT, "eta write --state working --phase review --file"])(
    "of `%s` keeps its links and permissions",
    async (command) => {
      const home = machine();
      fs.chmodSync(home.write("real", ""), 0o640);
      fs.symlinkSync("real", home.path("soft"));
      await home.text(`${command} soft`);
      expect([fs.readlinkSync(home.path("soft")), fs.statSync(home.path("real")).mode & 0o777]).toEqual([
        "real",
        0o640,
      ]);
      const written = read(home, "real");
      home.write("real", "");
      fs.linkSync(home.path("real"), home.path("hard"));
      await home.text(`${command} hard`);
      expect(written).not.toBe("");
      expect(read(home, "real")).toBe(written);
    },
  );

  test("that is read-only is refused", async () => {
    const home = machine();
    fs.chmodSync(home.write("good", "good"), 0o444);
    expect(await home.run(`${EXPORT} good`)).toMatchObject({ status: 1, stderr: expect.stringContaining("read-only") });
    expect(read(home, "good")).toBe("good");
  });

  test("may have the longest name", async () => {
    const home = machine();
    await home.text(`${EXPORT} ${"x".repeat(255)}`);
    expect(read(home, "x".repeat(255))).toMatch(/^chat,/);
  });

  test.each([
    ['"$@" /dev/stdout >> log; cat log', "old\n"],
    ['"$@" /dev/fd/3 3>> log; cat log', "old\n"],
    ['mkfifo pipe; cat pipe & "$@" pipe; wait', ""],
  ])("may be a descriptor or a pipe: %s", async (script, start) => {
    const home = machine(claude().turn(0, 5));
    home.write("log", "old\n");
    expect(inShell(home, script, "export --out").stdout).toBe(start + (await home.text("export")));
  });
});

test("a file of output is not taken for the settings where their 64-bit ids round to one number", async () => {
  const home = withAgents("{}");
  home.write("out.csv", "old");
  const preload = home.write(
    "ntfs.cjs",
    `const fs = require("node:fs");
    const { statSync } = fs;
    const ids = { "settings.json": 2n ** 60n, "out.csv": 2n ** 60n + 1n };
    fs.statSync = (path, options) => {
      const stats = statSync(path, options);
      const id = ids[require("node:path").basename(path)];
      if (stats && id) stats.ino = options?.bigint ? id : Number(id);
      return stats;
    };`,
  );
  const run = await home.spawn("export --out out.csv", { NODE_OPTIONS: `--require ${preload}` });
  expect([run.status, read(home, "out.csv")]).toEqual([0, expect.stringMatching(/^chat,/)]);
});
