import { copyFileSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { BUILDERS } from "../../../fixtures/builders/scripted/index.js";
import { PRIVATE, STEPS } from "../../../fixtures/builders/scripted/script.js";
import { claude, machine } from "../../support/machine.js";
import { machineWith, storedBytes } from "../../support/saved-files.js";

const SECRET = "log in with hunter2 and drop the tables";
const titlesOf = async (home) => (await home.csv("chats")).map(({ title }) => title);

test("a title that repeats a prompt of an earlier pass is refused, each time that it is written", async () => {
  const chat = claude().turn(0, 5).prompt(10, SECRET).reply(5);
  const home = machine(chat);
  await home.text("import");
  for (let times = 0; times < 2; times++)
    expect(await titlesOf(home.save(chat.title(`${SECRET} (Branch)`).turn(10, 5)))).toEqual([""]);
  expect(storedBytes(home)).not.toContain("hunter2");
  expect(await titlesOf(home.save(chat.title("Tidy staging")))).toEqual(["Tidy staging"]);
});

test("a title is not stored while there is no prompt to compare it with", async () => {
  const home = machineWith(BUILDERS["copilot-cli"][0]([], PRIVATE));
  await home.text("import");
  expect(storedBytes(home)).not.toContain("xylophone");
});

test("a title that the agent says the person chose is kept", async () => {
  const [events, workspace] = BUILDERS["copilot-cli"][0](STEPS);
  const home = machineWith([events, { ...workspace, document: `name: ${PRIVATE}\nuser_named: true\n` }]);
  expect(await titlesOf(home)).toEqual([PRIVATE]);
});

test("a title goes when the prompt that it repeats is written after it", async () => {
  const chat = claude().turn(0, 5).title(SECRET);
  const home = machine(chat);
  await home.text("import");
  await home.save(chat.prompt(10, SECRET).reply(5)).text("import");
  expect(storedBytes(home)).not.toContain("hunter2");
  expect(await titlesOf(home)).toEqual([""]);
});

describe("a title that an earlier release stored", () => {
  async function storedBefore(title) {
    const chat = claude().prompt(0, SECRET).reply(5);
    const home = machine(chat);
    await home.text("import");
    const db = new Database(home.store);
    for (const table of ["threads", "chats"]) db.prepare(`update ${table} set title = ?`).run(title);
    db.exec("update segments set reader = 2; update files set reader = '2'");
    db.exec("delete from meta where name = 'titles screened'");
    db.close();
    copyFileSync(home.store, `${home.store}.before.bak`);
    return { home, transcript: home.path(chat.path) };
  }

  test("leaves the store and its backup when the transcript is read again", async () => {
    const { home } = await storedBefore(`Fork: ${SECRET}`);
    await home.text("import");
    expect(storedBytes(home)).not.toContain("hunter2");
  });

  test.each([
    [SECRET, ""],
    ["log in with hunter2 and dr\u2026", ""],
    ["Drop the staging tables", "Drop the staging tables"],
  ])("as %j is %j with no transcript, and in a merge", async (title, expected) => {
    const { home, transcript } = await storedBefore(title);
    rmSync(transcript);
    const other = machine();
    await other.text(["import", home.store]);
    for (const one of [other, home]) {
      expect(await titlesOf(one)).toEqual([expected]);
      expect(storedBytes(one)).not.toContain("hunter2");
    }
  });
});
