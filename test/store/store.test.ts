import { readFileSync, rmSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { twoTurns } from "../support/histories.js";
import { claude, machine } from "../support/machine.js";

describe("the store", () => {
  test("holds no prompt, reply, command or output, and only its owner can read it", async () => {
    const chat = claude()
      .prompt(0, "zebra")
      .call(1, "Bash", { command: "zebra zebra" })
      .result(1, {}, "zebra")
      .reply(1, "zebra");
    const nem = machine(chat);
    await nem.text("import");
    expect(readFileSync(nem.store, "latin1")).not.toContain("zebra");
    expect(statSync(nem.store).mode & 0o077).toBe(0);
  });

  test("from a newer nem is refused untouched", async () => {
    const nem = machine(twoTurns());
    await nem.text("import");
    new Database(nem.store).exec("insert into kysely_migration values ('9999-future', '')").close();
    const before = readFileSync(nem.store);
    expect(await nem.run("stats")).toMatchObject({ status: 1, stderr: expect.stringContaining("newer nem") });
    expect(readFileSync(nem.store).equals(before)).toBe(true);
  });

  test("rebuilds what is derived from its events alone", async () => {
    const nem = machine(twoTurns());
    const before = await nem.json("stats");
    rmSync(nem.path(".claude"), { recursive: true });
    new Database(nem.store).exec("delete from turns; update meta set value = 'old' where name = 'derivation'").close();
    expect(await nem.json("stats")).toEqual(before);
  });
});
