import { mkdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { twoTurns } from "../support/histories.js";
import { codex, machine } from "../support/machine.js";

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
    nem.write("api/.git/HEAD", "ref: refs/heads/main\n");
    mkdirSync(nem.path("api/src"));
    nem.write("elsewhere/.git", `gitdir: ${nem.path("api/.git/worktrees/elsewhere")}\n`);
    expect(await projectsOf(nem, nem.path("api/src"), nem.path("elsewhere"))).toEqual({ api: 2 });
  });

  test.each([
    "/home/me/conductor/workspaces/api/oslo",
    "/home/me/.cursor/worktrees/api/x1y",
    "/home/me/.some-new-tool/worktrees/api/fix/src",
    "/home/me/.tool/worktrees/github.com/acme/api/fix",
    "/var/tmp/vibe-kanban/worktrees/1a2b-fix/api",
    "/a/api-worktrees/fix",
    "/a/api-worktrees/login/src",
    "/elsewhere/api-worktrees/login/src",
    "/home/me/newtool-worktrees/api/login",
    "/a/api/.worktrees/fix",
    "/a/api/worktrees/fix",
  ])("takes in %s, which has gone", async (worktree) => {
    expect(await projectsOf(machine(), "/a/api", worktree)).toEqual({ api: 2 });
  });

  test("is never the tool that files worktrees as TOOL-worktrees/REPOSITORY/NAME", async () => {
    const folders = ["api/one", "api/two/src", "web/one"].map((below) => `/home/me/newtool-worktrees/${below}`);
    expect(await projectsOf(machine(), ...folders)).toEqual({ api: 2, web: 1 });
  });

  test("is the namesake of a pool that holds a branch's folder, a worktree itself, or lies beside a checkout", async () => {
    const nem = machine();
    nem.write("docs/.git/HEAD", "ref: refs/heads/main\n");
    const folders = ["/a/api-worktrees/feature/login", "/a/web-worktrees/one", "/a/web-worktrees/two/src"];
    expect(await projectsOf(nem, ...folders, nem.path("docs-worktrees/one/src"))).toEqual({ api: 1, web: 2, docs: 1 });
  });

  test("is excluded with the worktrees in a pool of its name", async () => {
    const nem = machine();
    nem.write("nem/config.json", '{"exclude": ["api"]}');
    expect(await projectsOf(nem, "/a/api-worktrees/login/src", "/a/web")).toEqual({ web: 1 });
  });

  test("takes in a folder of any name that recorded its remote, however that is spelled", async () => {
    const remotes = ["git@github.com:Acme/api.git", "https://token@github.com/acme/api"];
    const chats = ["/a/api", "/scratch/task-17"].map((cwd, index) =>
      codex(`thread-${index}`, { cwd, header: { git: { repository_url: remotes[index] } } })
        .prompt(index)
        .reply(5),
    );
    expect(await projectsOf(machine(...chats))).toEqual({ api: 2 });
  });

  test.each([
    ["C:\\Code\\api", "/mnt/c/code/api"],
    ["/home/me/api", "\\\\wsl.localhost\\Ubuntu\\home\\me\\api"],
    ["/Users/me/Code/api", "/Users/me/code/api"],
  ])("is one for %s and %s", async (...spellings) => {
    expect(await projectsOf(machine(), ...spellings)).toEqual({ api: 2 });
  });

  test("is two where letter case tells folders apart", async () => {
    expect(await projectsOf(machine(), "/home/me/api", "/home/me/API")).toEqual({ api: 1, API: 1 });
  });

  test("is not made by an empty .git", async () => {
    const nem = machine();
    for (const folder of ["tmp/.git", "tmp/one", "tmp/two"]) mkdirSync(nem.path(folder), { recursive: true });
    expect(await projectsOf(nem, nem.path("tmp/one"), nem.path("tmp/two"))).toEqual({ one: 1, two: 1 });
  });

  test("has branches of its own", async () => {
    const chats = [
      ["/a/api", "main"],
      ["/a/web", "main"],
      ["/a/web", "fix"],
    ];
    const nem = machine(...chats.map(([cwd, branch], index) => twoTurns(`chat-${index}`, { cwd, branch })));
    const { groups } = await nem.json("stats --by branch");
    expect(groups.map(({ key, project }) => `${key} in ${project}`).sort()).toEqual([
      "api:main in api",
      "fix in web",
      "web:main in web",
    ]);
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
