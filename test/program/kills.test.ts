import * as fs from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { busyMachine } from "../support/histories.js";
import { claude, machine } from "../support/machine.js";

async function timed(work) {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

async function killAfter(home, command, delayMs) {
  const { child, done } = home.start(command);
  await sleep(delayMs);
  child.kill("SIGKILL");
  await done;
}

describe("kill -9", () => {
  test("at any point of an import, the next run gives the undisturbed totals", async () => {
    const [home, random] = [busyMachine(), new Random(1)];
    const wholeMs = await timed(() => home.spawn("import"));
    const expected = await home.json("stats");
    for (let round = 0; round < 3; round++) {
      fs.rmSync(home.path("nem"), { recursive: true });
      for (let kill = 0; kill < 3; kill++) await killAfter(home, "import", (random.next() * wholeMs) / (kill + 1));
      expect(await home.json("stats")).toEqual(expected);
    }
  });

  test.each([1, 4, 9, 14])("after statement %i of a migration leaves none of it", async (statements) => {
    const home = machine(claude().turn(0, 5));
    const killer = `
      const Database = require(${JSON.stringify(resolve("node_modules/better-sqlite3"))} + (process.versions.napi >= 10 ? "-13" : ""));
      const Statement = Object.getPrototypeOf(new Database().prepare("select 1"));
      const { run } = Statement;
      let left = ${statements};
      Statement.run = function (...values) {
        const result = run.apply(this, values);
        if (/^create/.test(this.source) && --left === 0) process.kill(process.pid, "SIGKILL");
        return result;
      };`;
    expect((await home.spawn("import", { NODE_OPTIONS: `--require ${home.write("killer.cjs", killer)}` })).signal).toBe(
      "SIGKILL",
    );
    expect((await home.total()).active_s).toBe(5);
  });

  test("at any point of an ETA write leaves the old record or the new", async () => {
    const [home, random] = [machine(), new Random(1)];
    const write = (minutes) => `eta write --file eta.json --state working --phase review --min 1 --max ${minutes}`;
    const wholeMs = await timed(() => home.spawn(write(2)));
    for (let round = 0; round < 10; round++) {
      await killAfter(home, write(3), wholeMs * (0.6 + random.next() / 2));
      expect([120, 180]).toContain((await home.json("eta show --file eta.json")).max_s);
    }
  });
});
