import { copyFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { hashKey } from "../../../src/core/hash.js";
import { releasedMachine } from "../../compatibility/released.js";
import { hook } from "../../support/board.js";
import { imported } from "../../support/histories.js";
import { claude, machine } from "../../support/machine.js";

describe("forgetting", () => {
  const secret = (id = "hush-chat") => claude(id, { cwd: "/code/hush-project" }).title("hush title").turn(0, 10);
  const traces = ({ path }) =>
    readdirSync(path("nem"), { recursive: true }).filter((name) => {
      const file = path(`nem/${name}`);
      return name.includes("hush") || (statSync(file).isFile() && readFileSync(file).includes("hush"));
    });

  test("a project leaves no trace in the store or its backups, and nothing brings it back", async () => {
    const subagent = claude("hush-chat", { cwd: "/tmp", agent: "a" }).turn(1, 2);
    const chatless = { path: ".claude/projects/-code-hush-project/empty.jsonl", text: "" };
    const home = await imported(secret(), subagent, chatless, claude("kept").turn(0, 20));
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

describe("a forgotten repository", () => {
  const REMOTE = "git@example.com:acme/hush.git";
  const clone = (nem, folder, remote = REMOTE) => {
    nem.write(`${folder}/.git/HEAD`, "ref: refs/heads/main\n");
    nem.write(`${folder}/.git/config`, `[remote "origin"]\n\turl = ${remote}\n`);
    return nem.path(folder);
  };
  const chatIn = (id, cwd) => claude(id, { cwd }).turn(0, 10);
  const chatsOf = async (nem) => (await nem.csv("chats")).map(({ chat }) => chat).sort();
  const forgetful = async () => {
    const nem = machine(chatIn("kept", "/code/web"));
    await nem.save(chatIn("first", clone(nem, "code/hush"))).text("forget hush --yes");
    return nem;
  };

  test("does not return through a clone, nor once that clone is deleted", async () => {
    const nem = await forgetful();
    const cwd = clone(nem, "src/other-name", "https://example.com/acme/hush");
    expect(await chatsOf(nem.save(chatIn("second", cwd)))).toEqual(["kept"]);
    rmSync(cwd, { recursive: true });
    expect(await chatsOf(nem.save(chatIn("third", cwd)))).toEqual(["kept"]);
  });

  test("does not return through a clone of its folder, or one whose remote has another name", async () => {
    const nem = await forgetful();
    const renamed = clone(nem, "src/renamed");
    nem.write("src/renamed/.git/config", `[remote "github"]\n\turl = ${REMOTE}\n`);
    nem.save(chatIn("second", renamed), chatIn("third", clone(nem, "src/copy", nem.path("code/hush"))));
    expect(await chatsOf(nem)).toEqual(["kept"]);

    rmSync(nem.path("code/hush"), { recursive: true });
    expect(await chatsOf(nem.save(chatIn("fourth", clone(nem, "src/later", nem.path("code/hush")))))).toEqual(["kept"]);
  });

  test("does not return through a run in a clone", async () => {
    const nem = await forgetful();
    await nem.text(["run", "--", "true"], { cwd: clone(nem, "src/other-name") });
    expect((await nem.json("runs")).runs).toEqual([]);
  });

  test("does not return through a run whose clone has gone by the time that it is stored", async () => {
    const nem = await forgetful();
    const cwd = clone(nem, "src/other-name");
    await nem.text(["run", "--", "rm", "-r", cwd], { cwd });
    expect((await nem.json("runs")).runs).toEqual([]);
  });

  test("does not return from another machine, with its chats, ETAs or runs", async () => {
    const nem = await forgetful();
    const laptop = machine();
    const cwd = clone(laptop, "src/hush");
    await laptop.save(chatIn("second", cwd)).text("eta write --state working --phase review", { cwd });
    await laptop.text(["run", "--", "true"], { cwd });
    await laptop.text("import");
    await nem.text(["import", laptop.store]);
    expect(await chatsOf(nem)).toEqual(["kept"]);
    expect([await nem.csv("etas"), await nem.csv("runs")]).toEqual([[], []]);
  });

  test("does not return through a worktree that has gone", async () => {
    const nem = await forgetful();
    const worktrees = [
      "/me/.cursor/worktrees/hush/x1y",
      "/me/tool-worktrees/hush/a",
      nem.path("code/hush-worktrees/a/src"),
    ];
    rmSync(nem.path("code/hush"), { recursive: true });
    expect(await chatsOf(nem.save(...worktrees.map((cwd, at) => chatIn(`later-${at}`, cwd))))).toEqual(["kept"]);
  });

  test("does not return under another spelling of its path", async () => {
    const nem = machine(chatIn("first", "C:\\Code\\hush"), chatIn("kept", "/code/web"));
    await nem.text("forget hush --yes");
    expect(await chatsOf(nem.save(chatIn("second", "/mnt/c/code/hush")))).toEqual(["kept"]);
  });

  test("keeps out no other repository of its name, nor that one's worktrees", async () => {
    const nem = await forgetful();
    await nem.save(chatIn("other", clone(nem, "oss/hush", "git@example.com:oss/hush.git"))).text("import");
    nem.save(chatIn("worktree", "/me/.cursor/worktrees/hush/x1y"));
    expect(await chatsOf(nem)).toEqual(["kept", "other", "worktree"]);
  });

  test("that nem 0.2 knew by its path alone gains its remote when its transcript is read again", async () => {
    const nem = await forgetful();
    const store = new Database(nem.store);
    const known = ["chat first", `project ${nem.path("code/hush")}`].map((text) => hashKey(text));
    store.exec(`delete from forgotten where key not in (${known})`).close();
    await nem.text("import");
    expect(await chatsOf(nem.save(chatIn("second", clone(nem, "src/other-name"))))).toEqual(["kept"]);
  });

  test("leaves nothing in the spool or the log", async () => {
    const chat = chatIn("first", "/code/hush");
    const nem = await imported(chat);
    await hook(nem, chat, 20, "UserPromptSubmit", { prompt: "go" });
    nem.write("nem/spool/1-2.json.999999999.tmp", '{"cwd":"/code/hush"');
    nem.write("nem/hook.log", "hook: cannot read /code/hush/a\nhook: the disk is full\n");
    await nem.text("forget hush --yes --no-sync");
    expect(readdirSync(nem.path("nem/spool"))).toEqual([]);
    expect(readFileSync(nem.path("nem/hook.log"), "utf8")).toBe("hook: the disk is full\n");
  });
});
