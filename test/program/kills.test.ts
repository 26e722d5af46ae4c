import { readdirSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { busyMachine } from "../support/histories.js";
import { killInsideWrite, listStatements } from "../support/kills.js";
import { machine } from "../support/machine.js";

const writeEta = (minutes) => `eta write --file eta.json --state working --phase review --min 1 --max ${minutes}`;

async function machineWithEta() {
  const home = machine();
  await home.text(writeEta(2));
  return home;
}

describe("kill -9", () => {
  test("inside the transactions of an import, the next run gives the undisturbed totals", {
    timeout: 300_000,
  }, async () => {
    const home = busyMachine();
    const statements = await listStatements(home, "import");
    expect(statements.filter(({ source }) => source === "commit").length).toBeGreaterThan(2);
    const expected = await home.json("stats");
    // Each list is the kills of imports that follow each other, as shares of the statements of a whole one.
    for (const shares of [[0.02, 0.3, 0.3], [0.55, 0.1], [0.9]]) {
      rmSync(home.path("nem"), { recursive: true });
      for (const share of shares) await killInsideWrite(home, "import", Math.floor(share * statements.length));
      expect(await home.json("stats")).toEqual(expected);
    }
  });

  test("inside the transaction that logs an ETA leaves the log as it was, and a whole record", async () => {
    const home = await machineWithEta();
    await killInsideWrite(home, writeEta(3), 1);
    expect(await home.csv("etas")).toMatchObject([{ max_s: "120" }]);
    expect([120, 180]).toContain((await home.json("eta show --file eta.json")).max_s);
  });

  test("halfway through the bytes of an ETA record leaves the old record", async () => {
    const home = await machineWithEta();
    const preload = home.write(
      "kill-halfway.cjs",
      `const fs = require("node:fs");
      const { writeFileSync } = fs;
      fs.writeFileSync = (file, content, options) => {
        if (!String(content).includes("written_at")) return writeFileSync(file, content, options);
        writeFileSync(file, content.slice(0, content.length / 2), options);
        process.kill(process.pid, "SIGKILL");
      };`,
    );
    expect((await home.spawn(writeEta(3), { NODE_OPTIONS: `--require ${preload}` })).signal).toBe("SIGKILL");
    const draft = readdirSync(home.home).find((name) => name.startsWith("eta.json."));
    expect(() => JSON.parse(readFileSync(home.path(draft), "utf8"))).toThrow(SyntaxError);
    expect((await home.json("eta show --file eta.json")).max_s).toBe(120);
  });
});
