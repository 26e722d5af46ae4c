import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { busyMachine } from "../support/histories.js";
import { machine } from "../support/machine.js";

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
