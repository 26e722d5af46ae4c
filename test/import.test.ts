import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { openStore, spanForChats } from "../src/index.js";
import { claude, codex, machine } from "./machine.js";
import { zstdOf } from "./zstd.js";

const twoTurns = (id, options) => claude(id, options).prompt(0).tool(9, "Read").reply(10).turn(60, 30);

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

  test("gives a rollout with no times a chat and no duration", async () => {
    const nem = machine();
    nem.write(
      ".codex/sessions/old.jsonl",
      '{"id":"b","timestamp":"2025-08-01T10:00:00Z","instructions":""}\n{"type":"message"}\n',
    );
    expect(await nem.json("import")).toMatchObject({ chats: 1, turns: 0, unrecognised: [] });
    expect(await nem.total()).toMatchObject({ first: null, turn_p50_s: null });
  });
});

describe("history", () => {
  test("outlives its transcripts, and a moved one counts once", async () => {
    const chat = twoTurns();
    const nem = machine(chat);
    const before = await nem.json("stats");
    renameSync(nem.path(chat.path), nem.path(".claude/projects/moved.jsonl"));
    expect(await nem.json("stats")).toEqual(before);
    rmSync(nem.path(".claude"), { recursive: true });
    expect(await nem.json("stats")).toEqual(before);
  });

  test("that a fork repeats belongs to the original, in either order of import", async () => {
    const original = twoTurns("z-original");
    const fork = original.fork("a-fork").turn(10, 4);
    for (const [first, second] of [
      [original, fork],
      [fork, original],
    ]) {
      const nem = machine(first);
      await nem.text("import");
      const turns = await nem.save(second).csv("turns");
      expect(turns.map((turn) => `${turn.chat} ${turn.duration_s}`)).toEqual([
        "z-original 20",
        "z-original 30",
        "a-fork 4",
      ]);
    }
  });

  test("that a Codex fork restamps is not booked again", async () => {
    const parent = codex("parent").prompt(0).reply(60);
    const fork = codex("fork", { start: "2026-03-10T10:00:00Z", header: { forked_from_id: "parent" } });
    for (const { type, payload } of parent.records) fork.record(0, type, payload);
    fork.prompt(5).reply(7);
    expect(await machine(parent, fork).turns()).toEqual(["prompt done 60", "prompt done 7"]);
    expect(await machine(fork).turns()).toEqual(["prompt done 7"]);
  });

  test("of a subagent counts once its parent arrives", async () => {
    const subagent = claude("chat-1", { agent: "a1" }).prompt(1200).tool(1199, "Bash").reply(1199);
    const nem = machine(subagent);
    expect((await nem.total()).active_s).toBe(0);
    nem.save(claude().prompt(0).call(1, "Agent").result(3599).reply(1));
    expect(await nem.total()).toMatchObject({ active_s: 3601, turns: 1, chats: 1, messages: 8 });
  });

  test("of a Codex subagent's subagent belongs to the chat at the top", async () => {
    const under = (id, parent_thread_id) =>
      codex(id, { header: { source: { subagent: { thread_spawn: { parent_thread_id } } } } });
    const nem = machine(codex("root").prompt(0).reply(3000), under("child", "root").prompt(1).reply(1));
    expect((await nem.total()).active_s).toBe(1802);
    expect(await nem.save(under("grandchild", "child").prompt(1500).reply(1)).total()).toMatchObject({
      active_s: 3000,
      chats: 1,
    });
  });
});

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
    new Database(nem.store).exec("delete from turns; update notes set value = 'old' where name = 'derivation'").close();
    expect(await nem.json("stats")).toEqual(before);
  });

  test("has a file read again when its reader changes", async () => {
    const nem = machine(twoTurns());
    await nem.text("import");
    new Database(nem.store).exec("update files set reader = 'old'").close();
    expect(await nem.json("import")).toMatchObject({ files: 1, turns: 0 });
  });

  test("gives the library the span of some chats", async () => {
    const nem = machine(twoTurns("a"), twoTurns("b"));
    await nem.text("import");
    const store = await openStore(nem.env.NEM_HOME);
    expect(await spanForChats(store, ["a", "b", "a", "none"])).toMatchObject({
      activeMs: 220_000,
      wallMs: 110_000,
      sessions: 2,
    });
    expect((await spanForChats(store, ["a"], { waitCapMs: 0 })).activeMs).toBe(50_000);
    await store.close();
  });
});

describe("a project", () => {
  const projectsOf = async (nem, ...folders) => {
    nem.save(...folders.map((cwd, index) => twoTurns(`chat-${index}`, { cwd })));
    return Object.fromEntries((await nem.json("stats")).groups.map(({ key, chats }) => [key, chats]));
  };

  test("takes in the worktrees that its path shows", async () => {
    const worktrees = ["/a/api/.claude/worktrees/x", "/a/api.worktrees/y/src", "/me/.codex/worktrees/8a28/api"];
    expect(await projectsOf(machine(), "/a/api", ...worktrees)).toEqual({ api: 4 });
  });

  test("takes in the folders and worktrees that git shows", async () => {
    const nem = machine();
    mkdirSync(nem.path("api/.git"), { recursive: true });
    mkdirSync(nem.path("api/src"));
    nem.write("elsewhere/.git", `gitdir: ${nem.path("api/.git/worktrees/elsewhere")}\n`);
    expect(await projectsOf(nem, nem.path("api/src"), nem.path("elsewhere"))).toEqual({ api: 2 });
  });

  test("stays apart from another of its name", async () => {
    const nem = machine();
    expect(await projectsOf(nem, "/work/api", "c:\\oss\\api", "C:\\oss\\api\\")).toEqual({
      "work/api": 1,
      "oss/api": 2,
    });
    expect(await nem.run("stats api")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/could be.*work\/api/),
    });
  });
});
