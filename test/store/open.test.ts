import * as fs from "node:fs";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import { MIGRATIONS } from "../../migrations/index.js";
import { openDb } from "../../src/store/open.js";
import { claude, machine } from "../support/machine.js";

describe("a store that cannot be used", () => {
  test("behind a loop of links says so", async () => {
    const home = machine();
    fs.symlinkSync("nem", home.path("nem"));
    expect(await home.run("stats")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/form a loop.*set NEM_HOME/),
    });
  });

  test.each([
    ["its header", (bytes) => bytes.fill(1, 0, 100)],
    ["its pages", (bytes) => bytes.fill(1, 8192)],
    ["its end", (bytes) => bytes.subarray(0, 20_000)],
    ["an event", (bytes) => bytes.fill(1, bytes.indexOf('[{"kind"'), bytes.indexOf('[{"kind"') + 5)],
  ])("with damage to %s is left as it is", async (_, damage) => {
    const home = machine(claude().turn(0, 5));
    await home.text("import");
    const damaged = damage(fs.readFileSync(home.store));
    fs.writeFileSync(home.store, damaged);
    expect(await home.run("export --kind events")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^nem: .*is damaged.*move it aside/),
    });
    expect(fs.readFileSync(home.store).equals(damaged)).toBe(true);
  });

  test("is backed up before it is migrated, and a migration that fails changes nothing", async () => {
    const home = machine(claude().turn(0, 5));
    await home.text("import");
    const up = (db) => sql`delete from threads`.execute(db).then(() => Promise.reject(new Error("no good")));
    MIGRATIONS["9999-test"] = { up };
    onTestFinished(() => delete MIGRATIONS["9999-test"]);
    await expect(openDb(home.store)).rejects.toThrow("no good");
    delete MIGRATIONS["9999-test"];
    expect(await home.csv("events")).toHaveLength(2);
    expect((await machine().json(["import", `${home.store}.before-9999-test.bak`])).turns).toBe(1);
  });
});
