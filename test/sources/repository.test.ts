import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { twoTurns } from "../support/histories.js";
import { machine } from "../support/machine.js";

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
