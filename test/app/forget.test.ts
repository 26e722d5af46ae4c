import { copyFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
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
