/** A migration from the released store that is cut short loses nothing. No transcript is left to read again. */

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { NODE, PROGRAM } from "../support/machine.js";
import { released, releasedMachine } from "./released.js";

async function expectWhole(home) {
  for (const kind of ["turns", "events", "etas"])
    expect(await home.csv(kind)).toMatchObject(parse(released(`exports/${kind}.csv`), { columns: true }));
  expect(readdirSync(home.path("nem")).filter((name) => /\.(?:bak|tmp)/.test(name))).toEqual([
    "nem.db.before-0002-archive-and-views.bak",
  ]);
}

/** Kills the program after so many of its statements. With none, it counts them. */
function spawnKilled(home, statements) {
  const killer = `
    const Database = require(${JSON.stringify(resolve("node_modules/better-sqlite3"))} + (process.versions.napi >= 10 ? "-13" : ""));
    const Statement = Object.getPrototypeOf(new Database().prepare("select 1"));
    const { run } = Statement;
    let done = 0;
    Statement.run = function (...values) {
      const result = run.apply(this, values);
      if (++done === ${statements}) process.kill(process.pid, "SIGKILL");
      return result;
    };
    process.on("exit", () => require("node:fs").writeFileSync(${JSON.stringify(home.path("count"))}, String(done)));`;
  return home.spawn("import", { NODE_OPTIONS: `--require ${home.write("killer.cjs", killer)}` });
}

test("killed at any point", { timeout: 120_000 }, async () => {
  const counted = releasedMachine();
  await spawnKilled(counted, 0);
  const all = Number(readFileSync(counted.path("count"), "utf8"));
  expect(all).toBeGreaterThan(40);
  for (let statements = 1; statements <= all; statements += statements < 6 ? 1 : 4) {
    const home = releasedMachine();
    expect((await spawnKilled(home, statements)).signal).toBe("SIGKILL");
    await expectWhole(home);
  }
});

test.each([16, 64, 100, 150, 250])("with room for %i KiB in a file", async (kib) => {
  const home = releasedMachine();
  // A limit on the size of files fails a write just as a full disk does, and needs no privileges.
  const limited = ["-c", `trap "" XFSZ; ulimit -f ${kib * 2}; exec "$@"`, "sh", NODE, PROGRAM, "import"];
  const { status, stderr } = spawnSync("sh", limited, { env: home.env, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^nem: .*disk is full.*Nothing was lost/)]);
  await expectWhole(home);
});
