import { readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { imported } from "../../support/histories.js";
import { claude, codex, machine } from "../../support/machine.js";

describe("merging", () => {
  test("in either order, twice, and with a chat in common, everything counts once", async () => {
    const laptop = await imported(claude("both").turn(0, 10), claude("mine").turn(0, 20));
    const server = await imported(claude("both").turn(0, 10).turn(60, 5), codex().prompt(0).reply(7));
    await server.text("eta write --state working --phase review --min 1 --max 2");
    const bytes = readFileSync(server.store);
    const a = machine();
    const b = machine();
    for (const { store } of [laptop, server, laptop]) await a.text(["import", store]);
    await b.text(["import", server.store, laptop.store]);
    expect(await a.total()).toMatchObject({ chats: 3, turns: 4, active_s: 102 });
    expect([await b.json("stats"), (await b.csv("etas")).length]).toEqual([await a.json("stats"), 1]);
    expect(readFileSync(server.store)).toEqual(bytes);
    await a.text(["import", a.store]);
    expect(await a.json("stats")).toEqual(await b.json("stats"));
  });

  test("a damaged store is named, and this one is unharmed", async () => {
    const home = await imported(claude().turn(0, 10));
    home.write("other.db", readFileSync(home.store).fill(7, 4096));
    expect(await home.run("import other.db")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/other\.db: .*malformed/),
    });
    expect((await home.total()).turns).toBe(1);
  });
});

test("what exclude left out of a merge comes once it is lifted", async () => {
  const nem = machine();
  const other = await imported(claude().turn(0, 5));
  nem.write("nem/config.json", '{"exclude": ["api"]}');
  await nem.text(["import", other.store]);
  nem.write("nem/config.json", "");
  expect((await nem.json(["import", other.store])).turns).toBe(1);
});

test("a store that keeps no words takes none from this one", async () => {
  const nem = await imported(claude().turn(0, 5));
  const other = machine(claude().turn(0, 5));
  other.write("nem/config.json", '{"store_words": false}');
  await other.text("import");
  await nem.text(["import", other.store]);
  expect((await nem.json(["sql", "select instr(events, 'words') > 0 as kept from segments"])).rows).toEqual([
    { kept: 1 },
  ]);
});

test("a merge, in either direction, brings back no row that a correction took back", async () => {
  const stale = machine();
  const corrected = machine();
  for (const nem of [stale, corrected]) {
    nem.write("z.csv", "chat,role,timestamp\na,user,2026-03-09 14:00:00\na,assistant,2026-03-09 14:02:00\n");
    await nem.text("import z.csv");
  }
  await corrected.text("import z.csv --tz Asia/Tokyo");
  await corrected.text(["import", stale.store]);
  await stale.text(["import", corrected.store]);
  for (const nem of [stale, corrected])
    expect(await nem.csv("turns")).toMatchObject([{ started_at: "2026-03-09T05:00:00.000Z" }]);
});

test("the order of merges and imports chooses neither a chat's project nor its title", async () => {
  const desktop = machine();
  const cwd = desktop.path("api/packages/server");
  desktop.write("api/.git/HEAD", "ref: refs/heads/main\n");
  desktop.write("api/packages/server/index.ts", "");
  await desktop.save(claude("both", { cwd }).title("One name").turn(0, 10)).text("import");
  rmSync(desktop.path("api"), { recursive: true });
  const elsewhere = claude("both", { cwd }).title("Another name").turn(0, 10);
  const laptop = await imported(elsewhere);

  const merged = [];
  for (const order of [
    [desktop, laptop],
    [laptop, desktop],
  ]) {
    const nem = machine();
    for (const { store } of order) await nem.text(["import", store]);
    merged.push(await nem.csv("chats"));
  }
  expect(merged[0]).toEqual(merged[1]);
  expect(merged[0]).toMatchObject([{ project: "api" }]);

  await laptop.text(["import", desktop.store]);
  expect(await laptop.csv("chats")).toEqual(merged[0]);
});
