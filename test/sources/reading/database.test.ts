/** Other programs' databases are only read, never in a table of sign-ins, and only where they have changed. */

import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as databases from "../../../fixtures/builders/scripted/databases.js";
import { BUILDERS } from "../../../fixtures/builders/scripted/index.js";
import { START_MS, STEPS } from "../../../fixtures/builders/scripted/script.js";
import * as sqlite from "../../../src/platform/sqlite.js";
import { machineWith, saveAll } from "../../support/saved-files.js";
import { zstdOf } from "../../support/zstd.js";

const PLAIN = STEPS.slice(0, 4);
const SIGN_INS = ["ItemTable", "auth_kv", "account", "control_account", "auth_profile_store", "credential"];

const cases = Object.values(BUILDERS)
  .flat()
  .map((build) => build(PLAIN)[0])
  .filter(({ tables }) => tables);

/** Every query that nem prepares on a database that it has opened to read. */
function watchQueries() {
  const queries = [];
  const sample = sqlite.openSqlite(":memory:");
  const driver = Object.getPrototypeOf(sample);
  sample.close();
  const { prepare } = driver;
  const spy = vi.spyOn(driver, "prepare").mockImplementation(function (query) {
    if (this.readonly) queries.push(query);
    return prepare.call(this, query);
  });
  onTestFinished(() => spy.mockRestore());
  return queries;
}

describe.each(cases)("$path", (file) => {
  test("is left as it was, and no query names a table of sign-ins", async () => {
    const secrets = Object.fromEntries(SIGN_INS.map((table) => [table, [{ key: "token", value: "secret" }]]));
    const home = machineWith([{ ...file, tables: { ...file.tables, ...secrets } }]);
    const before = readFileSync(home.path(file.path));
    const queries = watchQueries();
    expect(await home.turns()).toEqual(["prompt done 20"]);
    expect(queries.join()).toContain(Object.keys(file.tables)[0]);
    expect(queries.join()).not.toMatch(new RegExp(SIGN_INS.join("|"), "i"));
    expect(readFileSync(home.path(file.path)).equals(before)).toBe(true);
  });

  test("gives no settled chat a second time", async () => {
    const home = saveAll(machineWith([]), [file], { atMs: START_MS + 86_400_000 });
    expect((await home.json("import")).events).toBeGreaterThan(0);
    saveAll(home, [{ ...file, tables: { notes: [{ id: 1 }] } }], { atMs: START_MS + 86_401_000 });
    expect(await home.json("import")).toMatchObject({ files: 1, events: 0 });
  });
});

test("a locked database is named, and read once it is free", async () => {
  const [file] = databases.cursor(PLAIN);
  const home = machineWith([file]);
  const writer = new Database(home.path(file.path)).exec("begin exclusive");
  expect((await home.run("import")).stderr).toMatch(/state\.vscdb.*locked/s);
  writer.close();
  expect(await home.turns()).toEqual(["prompt done 20"]);
});

test("OpenClaw's compressed rows are read", async () => {
  const [{ path, tables }] = databases.openclaw(PLAIN);
  const transcript_events = tables.transcript_events.map((row) => ({
    ...row,
    event_json: null,
    event_zstd: zstdOf(row.event_json),
  }));
  expect(await machineWith([{ path, tables: { transcript_events } }]).turns()).toEqual(["prompt done 20"]);
});

test("a turn that Hermes stamped all at its end has no length", async () => {
  const [{ path, tables }] = databases.hermes(PLAIN);
  const messages = tables.messages.map((row, index) => ({ ...row, timestamp: START_MS / 1000 + index / 1000 }));
  const home = machineWith([{ path, tables: { ...tables, messages } }]);
  expect(await home.csv("turns")).toMatchObject([{ outcome: "done", duration_s: "" }]);
  expect((await home.run("doctor")).stdout).toMatch(/stamped some turns all at their\s+end/);
});
