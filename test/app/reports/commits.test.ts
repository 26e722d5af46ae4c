import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { claude, machine } from "../../support/machine.js";
import { repositoryIn } from "../../support/repository.js";

const activeBy = async (home, by) =>
  Object.fromEntries((await home.json(`stats --by ${by}`)).groups.map(({ key, active_s }) => [key, active_s]));

/** A pull request of 100 + 200 s in one chat and 40 s in the next day's, with 60 s that no commit followed. */
function twoChats(cwd = "/code/api") {
  const options = { cwd, branch: "fix/login" };
  const id = cwd.slice(-3);
  return [
    claude(`${id}-1`, options)
      .prompt(0)
      .commit(100, "aaaaaa1")
      .reply(50)
      .prompt(50)
      .commit(100, "aaaaaa2")
      .openPullRequest(5, 12)
      .reply(45),
    claude(`${id}-2`, { ...options, start: "2026-03-10T10:00:00Z" })
      .prompt(0)
      .commit(40, "aaaaaa3")
      .reply(10),
  ];
}

test("time goes to the next commit, and a commit to the pull request of its branch, across chats", async () => {
  const home = machine(...twoChats());
  expect(await activeBy(home, "commit")).toEqual({ aaaaaa1: 100, aaaaaa2: 200, aaaaaa3: 40, null: 60 });
  expect(await activeBy(home, "pr")).toEqual({ "#12": 340, null: 60 });
  expect(
    (await home.csv("commits")).map(({ sha, active_s, human_s, pr }) => `${sha} ${active_s} ${human_s} ${pr}`),
  ).toEqual(["aaaaaa1 100 0 12", "aaaaaa2 200 50 12", "aaaaaa3 40 0 12"]);
});

test("a hash or a number is a target of every report, and keeps only its own time", async () => {
  const home = machine(...twoChats());
  expect(await home.total("#12")).toMatchObject({ active_s: 340, chats: 2 });
  expect(await home.total("AAAAAA2ffff")).toMatchObject({ active_s: 200, turns: 1 });
  expect((await home.json("profile aaaaaa2")).total.agent_s).toBe(150);
  expect((await home.json("timesheet #12")).total.duration_s).toBe(340);
  expect((await home.csv("commits", "aaaaaa3")).map(({ sha }) => sha)).toEqual(["aaaaaa3"]);
  expect((await home.run("stats #13")).stderr).toContain("no transcript shows a commit of the pull request #13");
});

test("two projects' pull requests of one number stay apart", async () => {
  const home = machine(...twoChats(), ...twoChats("/code/web"));
  expect(await activeBy(home, "pr")).toEqual({ "api:#12": 340, "web:#12": 340, null: 120 });
  expect((await home.run("stats #12")).stderr).toContain("could be api#12, or web#12");
  for (const target of ["web#12", "https://example.com/acme/web/pull/12/files"])
    expect((await home.total(target)).active_s).toBe(340);
});

test("a commit on the trunk is in no pull request of a branch, nor in one that was opened hours later", async () => {
  const home = machine(
    claude("a")
      .prompt(0)
      .commit(10, "aaaaaa1")
      .commit(10, "aaaaaa2", "fix/a")
      .openPullRequest(1, 1)
      .commit(10, "aaaaaa3")
      .reply(1),
    claude("b").prompt(0).commit(10, "bbbbbb1").reply(1).prompt(7200).openPullRequest(1, 2).reply(1),
  );
  expect((await home.csv("commits")).filter(({ pr }) => pr).map(({ sha }) => sha)).toEqual(["aaaaaa2"]);
});

test("a subagent's commit is its chat's, and a fork does not repeat its parent's", async () => {
  const parent = claude("a").prompt(0).commit(10, "aaaaaa1").tool(50, "Agent").reply(1);
  const subagent = claude("a", { agent: "x" }).prompt(11).commit(30, "aaaaaa2").reply(1);
  const home = machine(parent, subagent, parent.fork("b").prompt(10).commit(10, "bbbbbb1").reply(1));
  expect((await home.csv("commits")).map(({ sha, chat }) => `${sha} ${chat}`)).toEqual([
    "aaaaaa1 a",
    "aaaaaa2 a",
    "bbbbbb1 b",
  ]);
});

test("a subject is read from the repository, and is not stored", async () => {
  const home = machine();
  const { cwd, commit } = repositoryIn(home, "api");
  home.save(
    claude("a", { cwd }).prompt(0).commit(10, commit("Teach the zebra to log in")).commit(10, "0000000").reply(1),
  );
  expect((await home.csv("commits")).map(({ subject }) => subject)).toEqual(["Teach the zebra to log in", ""]);
  expect(await home.text("stats --by commit")).toContain("Teach the zebra");
  expect(readFileSync(home.store).includes("zebra")).toBe(false);
});

test("a commit cannot be forgotten without its chat, and goes with it", async () => {
  const home = machine(...twoChats());
  expect(await home.run("forget aaaaaa1 --yes")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is in api-1"),
  });
  await home.text("forget api-1 --yes");
  expect(readFileSync(home.store).includes("aaaaaa1")).toBe(false);
});
