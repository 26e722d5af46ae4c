import { copyFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { releasedMachine } from "../compatibility/released.js";
import { imported } from "../support/histories.js";
import { claude, machine } from "../support/machine.js";

describe("forgetting", () => {
  const secret = (id = "hush-chat") => claude(id, { cwd: "/code/hush-project" }).title("hush title").turn(0, 10);
  const traces = ({ path }) =>
    readdirSync(path("nem"), { recursive: true }).filter((name) => {
      const file = path(`nem/${name}`);
      return name.includes("hush") || (statSync(file).isFile() && readFileSync(file).includes("hush"));
    });

  test("a project leaves no trace in the store or its backups, and nothing brings it back", async () => {
    const subagent = claude("hush-chat", { cwd: "/tmp", agent: "a" }).turn(1, 2);
    const home = await imported(secret(), subagent, claude("kept").turn(0, 20));
    await home.text("eta write --chat hush-chat --state working --phase review");
    copyFileSync(home.store, `${home.store}.before-0002.bak`);
    copyFileSync(home.store, home.path("copy.db"));
    expect((await home.run("forget hush-project", { input: "n\n" })).stdout).toContain("1 chat");
    expect((await home.total()).chats).toBe(2);

    expect(await home.text("forget hush-project", { input: "y\n" })).toContain("Forgotten.");
    expect(traces(home)).toEqual([]);
    await home.save(secret().turn(5, 5), secret("hush-later")).text("import");
    await home.text("import copy.db");
    expect(await home.total()).toMatchObject({ chats: 1, active_s: 20 });
    expect(traces(home)).toEqual([]);
    expect((await home.json("import")).files).toBe(0);
    expect((await machine().json(["import", `${home.store}.before-0002.bak`])).turns).toBe(1);
  });

  test("a chat goes alone, and its project stays", async () => {
    const home = await imported(secret("one"), secret("two"));
    await home.text("forget one --yes");
    expect((await home.csv("chats")).map(({ chat }) => chat)).toEqual(["two"]);
  });

  test("with nobody to confirm, nothing is removed", async () => {
    const home = await imported(secret());
    expect((await home.run("forget hush-project")).status).toBe(1);
    expect((await home.total()).chats).toBe(1);
  });
});

test("forgetting a chat names the forks that keep its turns", async () => {
  const chat = claude("original").turn(0, 10);
  const nem = await imported(chat, chat.fork("the-fork").turn(5, 5), claude("other").turn(0, 5));
  expect(await nem.text("forget original --dry-run")).toMatch(/forks.*\n {2}the-fork\nNo import/);
});

test("forgetting one chat of a table keeps the zone of the others", async () => {
  const nem = machine();
  const rows = [1, 2].flatMap((chat) => [
    `${chat},user,2026-03-09 1${chat}:00:00`,
    `${chat},ai,2026-03-09 1${chat}:00:30`,
  ]);
  nem.write("chats.csv", ["chat,role,timestamp", ...rows].join("\n"));
  await nem.text("import chats.csv --tz Asia/Tokyo");
  await nem.text("forget 1 --yes");
  await nem.text("import chats.csv");
  expect(await nem.csv("turns")).toMatchObject([{ chat: "2", started_at: "2026-03-09T03:00:00.000Z" }]);
});

test("a forget that was cut off before it cleaned the file is finished by the next command", async () => {
  const nem = await imported(claude().turn(0, 5));
  const store = new Database(nem.store);
  store.exec("pragma secure_delete = off; create table old as select 'hush' || zeroblob(9000); drop table old");
  store.exec("insert into meta values ('needs scrub', '')").close();
  expect(readFileSync(nem.store).includes("hush")).toBe(true);
  await nem.text("stats");
  expect(readFileSync(nem.store).includes("hush")).toBe(false);
});

test("forgetting reaches into the backup that the released store leaves", async () => {
  const nem = releasedMachine();
  await nem.text("forget web --yes");
  const backup = `${nem.store}.before-0002-archive-and-views.bak`;
  expect([nem.store, backup].map((path) => readFileSync(path).includes("web-thread"))).toEqual([false, false]);
  expect((await machine().json(["import", backup])).chats).toBe(4);
});
