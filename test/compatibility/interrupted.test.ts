/** A migration from the released store that is cut short loses nothing. No transcript is left to read again. */

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import Database from "better-sqlite3";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { killAfterStatement, listStatements } from "../support/kills.js";
import { NODE, PROGRAM } from "../support/machine.js";
import { released, releasedMachine } from "./released.js";

async function expectWhole(home) {
  for (const kind of ["turns", "events", "etas"])
    expect(await home.csv(kind)).toMatchObject(parse(released(`exports/${kind}.csv`), { columns: true }));
  expect(readdirSync(home.path("nem")).filter((name) => /\.(?:bak|tmp)/.test(name))).toEqual([
    "nem.db.before-0002-archive-and-views.bak",
  ]);
}

function listMigrations(home) {
  const store = new Database(home.store);
  const names = store.prepare("select name from kysely_migration").pluck().all();
  store.close();
  return names;
}

test("killed at any point", { timeout: 240_000 }, async () => {
  const statements = await listStatements(releasedMachine(), "import");
  expect(statements.length).toBeGreaterThan(40);
  let migrationsCutShort = 0;
  for (let count = 1; count <= statements.length; count += count < 6 ? 1 : 4) {
    const home = releasedMachine();
    const last = await killAfterStatement(home, "import", count);
    if (last.isUncommittedWrite && listMigrations(home).length === 1) migrationsCutShort++;
    await expectWhole(home);
  }
  expect(migrationsCutShort, "Kills that landed inside the migration's transaction").toBeGreaterThan(5);
});

test.each([16, 64, 100, 150, 250])("with room for %i KiB in a file", async (kib) => {
  const home = releasedMachine();
  // A limit on the size of files fails a write just as a full disk does, and needs no privileges.
  const limited = ["-c", `trap "" XFSZ; ulimit -f ${kib * 2}; exec "$@"`, "sh", NODE, PROGRAM, "import"];
  const { status, stderr } = spawnSync("sh", limited, { env: home.env, encoding: "utf8" });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^nem: .*disk is full.*Nothing was lost/)]);
  await expectWhole(home);
});
