import { appendFileSync, statSync, symlinkSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { twoTurns } from "../../support/histories.js";
import { claude, codex, machine } from "../../support/machine.js";
import { zstdOf } from "../../support/zstd.js";

describe("import", () => {
  test("finds both agents' default places, and a second run reads nothing", async () => {
    const nem = machine(twoTurns(), codex().prompt(0).reply(5));
    expect(await nem.json("import")).toMatchObject({
      files: 2,
      chats: 2,
      turns: 3,
      skipped_lines: 0,
      unrecognised: [],
    });
    expect(await nem.json("ingest")).toMatchObject({ files: 0, events: 0, turns: 0 });
  });

  test("honours the agents' variables, and reads archived and compressed rollouts", async () => {
    const nem = machine();
    nem.write("c/projects/p/a.jsonl", twoTurns().text);
    nem.write("x/archived_sessions/b.jsonl.zst", zstdOf(codex().prompt(0).reply(5).text));
    expect((await nem.json("import", { CLAUDE_CONFIG_DIR: nem.path("c"), CODEX_HOME: nem.path("x") })).turns).toBe(3);
  });

  test("remembers a folder", async () => {
    const nem = machine();
    nem.write("old/a.txt", twoTurns("a").text);
    await nem.text("import old");
    nem.write("old/b.jsonl", twoTurns("b").text);
    expect((await nem.total()).chats).toBe(2);
  });

  test("remembers an empty folder, and says so", async () => {
    const nem = machine();
    nem.write("logs/.keep", "");
    expect(await nem.text("import logs")).toBe(`Nothing new.\nnem reads ${nem.path("logs")} before every report.\n`);
    nem.write("logs/a.jsonl", twoTurns("a").text);
    expect((await nem.total()).chats).toBe(1);
  });

  test("reads only what was appended, and waits for a half-written line", async () => {
    const chat = twoTurns();
    const nem = machine(chat);
    await nem.text("import");
    const more = chat.turn(5, 7).text.slice(statSync(nem.path(chat.path)).size);
    appendFileSync(nem.path(chat.path), more.slice(0, -20));
    expect(await nem.json("import")).toMatchObject({ events: 1, skipped_lines: 0 });
    appendFileSync(nem.path(chat.path), more.slice(-20, -1));
    expect(await nem.json("import")).toMatchObject({ events: 1, turns: 1 });
  });

  test("notices a rewritten file, and keeps what it no longer holds", async () => {
    const chat = twoTurns();
    const nem = machine(chat);
    await nem.text("import");
    chat.records.splice(0, 4);
    nem.save(chat.turn(5, 7).turn(5, 8).turn(5, 9));
    expect(await nem.turns()).toEqual([20, 30, 7, 8, 9].map((seconds) => `prompt done ${seconds}`));
  });

  test("skips and counts bad lines, and splits at line feeds alone", async () => {
    const chat = claude().turn(0, 5, "a\u2028b");
    const [prompt, reply] = chat.text.split("\n");
    const nem = machine();
    nem.write(chat.path, `\ufeff${prompt}\r\n\0\0\n\n{"type":"use\n[1]\n{"type":"novel","x":1}\n${reply}`);
    expect(await nem.json("import")).toMatchObject({ turns: 1, skipped_lines: 3 });
  });

  test("names a file that it cannot read or find, and reads the rest", async () => {
    const nem = machine(twoTurns());
    symlinkSync("loop.jsonl", nem.path(".claude/projects/loop.jsonl"));
    expect(await nem.run("import")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/loop\.jsonl.*form a loop/),
    });
    expect(await nem.run("import nowhere")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("no such file"),
    });
    expect((await nem.total()).turns).toBe(2);
  });
});

test("a file is read again when its reader changes", async () => {
  const nem = machine(twoTurns());
  await nem.text("import");
  new Database(nem.store).exec("update files set reader = 'old'").close();
  expect(await nem.json("import")).toMatchObject({ files: 1, turns: 0 });
});
