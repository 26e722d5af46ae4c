/** The events that nem 0.1 packed are repacked once, in a migration. nem 0.2 left them as they were. */
import { readdirSync, readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { repackEvents } from "../../migrations/0004-repack-events.js";
import { unpackEvents } from "../../src/store/packing.js";
import { machine } from "../support/machine.js";
import { laterMachine, releasedMachine } from "./released.js";

const LATER_BACKUP = "nem/nem.db.before-0003-locations.bak";

function withDatabase(path, use) {
  const database = new Database(path);
  try {
    return use(database);
  } finally {
    database.close();
  }
}

const listFormats = (path) =>
  withDatabase(path, (store) => store.prepare("select distinct format from segments order by 1").pluck().all());

test("repacking keeps each event, and gives its traits their new name", () => {
  const packed = Buffer.concat([
    Buffer.from("02000000", "hex"),
    // Each event is its key, time, ref and the index of its shape.
    Buffer.from("010000000001" + "e80300000000" + "07000000" + "01000000", "hex"),
    Buffer.from("020000000000" + "d00700000000" + "00000000" + "00000000", "hex"),
    Buffer.from('[{"kind":"call","tool":"größe"},{"kind":"prompt","traits":{"chars":3}}]'),
  ]);
  expect(unpackEvents(repackEvents(packed))).toEqual([
    { key: 2 ** 40 + 1, atMs: 1000, ref: 7, kind: "prompt", features: { chars: 3 } },
    { key: 2, atMs: 2000, ref: 0, kind: "call", tool: "größe" },
  ]);
  for (const length of packed.keys()) expect(() => repackEvents(packed.subarray(0, length))).toThrow();
});

test.each([
  ["0.1", releasedMachine],
  ["0.2", laterMachine],
])("a store of nem %s has no segment of packing 1 once it is opened", async (_release, createMachine) => {
  const nem = createMachine();
  await nem.text("stats");
  expect(listFormats(nem.store)).toEqual([2]);
});

test("a damaged segment keeps its bytes and is reported, and the others are repacked", async () => {
  const nem = laterMachine();
  const damage = "update segments set events = substr(events, 1, length(events) - 5) where chat = 'web-thread'";
  const selectOld = (store) => store.prepare("select chat, events from segments where format = 1").all();
  withDatabase(nem.store, (store) => store.exec(damage));
  const before = withDatabase(nem.store, selectOld);
  expect(before.length).toBeGreaterThan(1);

  expect(await nem.run("stats")).toMatchObject({ status: 1, stderr: expect.stringContaining("is damaged") });
  expect(withDatabase(nem.store, selectOld)).toEqual(before.filter(({ chat }) => chat === "web-thread"));
  expect(withDatabase(nem.path(LATER_BACKUP), selectOld)).toEqual(before);
});

test("a table's chat is forgotten in a backup that still holds it in packing 1", async () => {
  const nem = laterMachine();
  await nem.text("forget support --yes");
  const backup = nem.path(LATER_BACKUP);
  expect(listFormats(backup)).toEqual([1, 2]);
  expect([nem.store, backup].filter((path) => readFileSync(path).includes("helpdesk"))).toEqual([]);

  const other = machine();
  await other.text(["import", backup]);
  const listChats = async (home) => (await home.csv("chats")).map(({ chat }) => chat);
  expect(await listChats(other)).toEqual(await listChats(nem));
});

test.each([
  ["0.1", releasedMachine],
  ["0.2", laterMachine],
])("a subagent's title from nem %s is erased from the store and its backup", async (_release, createMachine) => {
  const nem = createMachine();
  const title = "Read the secret plans";
  withDatabase(nem.store, (store) => store.prepare("update threads set title = ? where name = 'a1'").run(title));
  expect(readFileSync(nem.store).includes(title)).toBe(true);

  await nem.text("stats");
  const stores = readdirSync(nem.path("nem")).filter((name) => /^nem\.db(?:\..*\.bak)?$/.test(name));
  expect(stores).toHaveLength(2);
  expect(stores.filter((name) => readFileSync(nem.path(`nem/${name}`)).includes(title))).toEqual([]);
});
