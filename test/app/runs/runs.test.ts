import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { spool } from "../../../src/app/ingest/spool.js";
import { judgeRuns } from "../../../src/app/runs/judged-runs.js";
import { withScope } from "../../../src/app/scope/open-scope.js";
import { readMachineName } from "../../../src/platform/processes/inspect.js";
import { hook, second } from "../../support/board.js";
import { listenIn } from "../../support/listener.js";
import { claude, machine } from "../../support/machine.js";

const DAY_S = 86_400;
const run = (id, startS, tookS = 60) => claude(id, { headless: true, start: second(startS) }).turn(0, tookS);
let accounts = 0;

/** Leaves what `nem run` would. */
function wrapped(home, name, fromS, toS, more = {}) {
  const watcher = { pid: 1, machine: "another" };
  const times = { startedAtMs: second(fromS), seenAtMs: second(toS), everyMs: null, exit: { code: 0 } };
  const account = {
    id: `${name} ${fromS}`,
    name,
    project: "/code/api",
    cwd: "/code/api",
    watcher,
    chats: [],
    ...times,
    ...more,
  };
  spool(home.env.NEM_HOME, "runs", String(accounts++), account);
  return home;
}

const rows = async (home, more = "") =>
  (await home.json(`runs ${more}`)).runs.map(({ name, chat, verdict }) => `${name} ${chat} ${verdict}`);

test("each run has its length against the usual one, its cost and its commits", async () => {
  const last = claude("d", { headless: true, start: second(3 * DAY_S) })
    .prompt(0)
    .commit(500, "aaaaaa1")
    .reply(100)
    .exit(0, 1.5);
  const home = machine(run("a", 0, 50), run("b", DAY_S, 60), run("c", 2 * DAY_S, 90), last);
  expect(await home.text("runs --limit 1")).toMatch(/4 runs: 4 ok.*03-12 10:00 +api +d +ok +10m +1m +\$1.50 +1\n/s);
  expect((await home.csv("runs"))[0]).toMatchObject({
    chat: "d",
    duration_s: "600",
    usual_s: "60",
    verdict: "ok",
    checked: "true",
    exit_code: "",
  });
});

describe("a wrapper is linked", () => {
  test("to the one run in its folder and its time", async () => {
    expect(await rows(wrapped(machine(run("a", 10), run("later", 500)), "job", 0, 100))).toEqual([
      "null later ok",
      "job a ok",
    ]);
  });

  test("by what its output or its hooks named, when several ran at once, and otherwise to nothing", async () => {
    const chats = [run("a", 10), run("b", 11), run("c", 12)];
    const home = wrapped(wrapped(machine(...chats), "one", 0, 100, { chats: ["b"] }), "two", 1, 101);
    wrapped(wrapped(home, "three", 2, 102), "four", 3, 103);
    await hook(home, chats[0], 10, "UserPromptSubmit", {}, { NEM_RUN: "two 1" });
    expect(await rows(home.at(second(200)))).toEqual([
      "four null ok",
      "three null ok",
      "two a ok",
      "one b ok",
      "null c ok",
    ]);
    expect(await home.text("runs")).toContain("exit 0, not checked");
  });

  test("to its own run of a chat that each night resumes", async () => {
    const home = wrapped(machine(run("a", 10).prompt(DAY_S).call(1, "Bash")), "first", 0, 100, { chats: ["a"] });
    wrapped(home, "second", DAY_S, DAY_S + 100, { chats: ["a"], exit: { code: 137 } });
    expect(await rows(home)).toEqual(["second a killed", "first a ok"]);
    expect((await home.json("stalls")).stalls).toMatchObject([
      { kind: "died-in-tool", confidence: "confirmed", lost_s: 30 },
    ]);
  });
});

test("a quick retry has its own run, unless the wrapper before it may still be watching", async () => {
  const home = wrapped(machine(run("a", 20, 5)), "first", 0, 0, { exit: null });
  wrapped(home, "retry", 15, 40);
  expect(await rows(home.at(second(50)))).toEqual(["first null running", "retry null ok", "null a ok"]);
  expect(await rows(home.at(second(3600)))).toEqual(["retry a ok", "first null killed"]);
});

test("a run whose nem died with no sign of life since its start has no length", async () => {
  const home = wrapped(machine(), "job", 0, 0.01, { exit: null }).at(second(3600));
  expect((await home.json("runs")).runs).toMatchObject([{ verdict: "killed", duration_s: null }]);
  expect((await home.json("stalls")).stalls).toMatchObject([{ at: expect.any(String), lost_s: null }]);
});

test("a healthy chat does not hide its command's failure", async () => {
  expect(await rows(wrapped(machine(run("a", 10)), "job", 0, 100, { exit: { code: 2 } }))).toEqual(["job a failed"]);
});

describe("a script's earlier run that stops in mid-turn", () => {
  const script = (more) => {
    const dead = claude("a", { headless: true, start: second(10) })
      .prompt(0)
      .call(1, "Bash");
    return wrapped(machine(dead, run("b", 30)), "job", 0, 100, { chats: ["a", "b"], ...more }).at(second(101));
  };

  test("is a stall as soon as the script has exited", async () => {
    expect((await script().json("stalls")).stalls).toMatchObject([
      { chat: "a", label: "likely killed", evidence: expect.stringContaining("the command that started it has ended") },
    ]);
  });

  test("may still be going while the script is", async () => {
    expect(await rows(script({ exit: null }))).toEqual(["job b running", "job a running"]);
  });
});

test("a run that ends during a check is not called killed", async () => {
  const watcher = { pid: spawnSync("true").pid, machine: readMachineName() };
  const home = wrapped(machine(), "job", 0, 0, { watcher, exit: null });
  const verdicts = await withScope(home.host(), {}, async (scope) => {
    wrapped(home, "job", 0, 5, { watcher });
    return (await judgeRuns(scope)).map(({ verdict, isRunning }) => ({ verdict, isRunning }));
  });
  expect(verdicts).toEqual([{ verdict: undefined, isRunning: true }]);
  expect(await rows(home)).toEqual(["job null ok"]);
});

test("a wrapper on another machine is running until its heartbeat has long stopped", async () => {
  const home = wrapped(machine(), "job", 0, 60, { exit: null });
  expect([await rows(home.at(second(600))), await rows(home.at(second(3600)))]).toEqual([
    ["job null running"],
    ["job null killed"],
  ]);
});

test("a run is missed a quarter of its period late, in every later range, until it comes or is retired", async () => {
  const home = wrapped(machine(), "nightly", 0, 60, { everyMs: DAY_S * 1000 });
  const missed = async (days, more = "") =>
    (await home.at(second(days * DAY_S)).json(`stalls ${more}`)).stalls.map(({ kind }) => kind);
  expect([
    await missed(1.24),
    await missed(1.26),
    await missed(9, "--since 1d"),
    await missed(9, "--until 2026-03-09"),
  ]).toEqual([[], ["missed"], ["missed"], []]);
  wrapped(home, "nightly", 9 * DAY_S, 9 * DAY_S + 60);
  expect([await missed(10), await missed(11)]).toEqual([[], ["missed"]]);
  expect((await home.run("runs --retire nihgtly")).stderr).toContain("The names are: nightly");
  await home.text("runs --retire nightly");
  expect(await missed(11)).toEqual([]);
});

test("a project with only a wrapped run is a target, merges with its store, and can be excluded or forgotten", async () => {
  const home = wrapped(machine(), "job", 0, 5, { exit: { code: 2 } });
  const other = machine();
  expect(await rows(home, "api")).toEqual(["job null failed"]);
  await other.text(["import", home.store]);
  expect(await rows(other)).toEqual(["job null failed"]);
  other.write("nem/config.json", '{"exclude": ["api"]}');
  await home.text("forget api --yes");
  expect([await rows(other), await rows(wrapped(home, "job", 10, 15))]).toEqual([[], []]);
});

describe("a job is known by its project and its name", () => {
  const daily = (home, project, day, more = {}) => {
    const place = { project: home.path(project), cwd: home.path(project) };
    const account = { id: `${project} ${day}`, everyMs: DAY_S * 1000, watcher: { pid: 1, machine: readMachineName() } };
    home.write(`${project}/README.md`, "");
    const tookS = project === "api" ? 60 : 600;
    return wrapped(home, "nightly", day * DAY_S, day * DAY_S + tookS, { ...place, ...account, ...more });
  };
  const namesakes = () => daily(daily(machine(), "api", 0), "web", 0);
  const missed = async (home, day) =>
    (await home.at(second(day * DAY_S)).json("stalls")).stalls.map(({ project }) => project).sort();

  test("so a namesake hides no missed run, and has no part in the usual length", async () => {
    const home = namesakes();
    for (const day of [1, 2, 3]) daily(home, "api", day);
    expect(await missed(home, 3.5)).toEqual(["web"]);
    daily(home, "web", 4);
    const { runs } = await home.at(second(4.1 * DAY_S)).json("runs --limit 2");
    expect(runs.slice(0, 2)).toMatchObject([
      { project: "web", usual_s: null },
      { project: "api", usual_s: 60 },
    ]);
  });

  test("so each of two namesakes is told", async () => {
    const home = namesakes().at(second(2 * DAY_S));
    const told = listenIn(home);
    await home.text("watch --once --notify");
    expect(
      told()
        .map(({ project }) => project)
        .sort(),
    ).toEqual(["api", "web"]);
  });

  test("so a check of a name that only another project has does not pass", async () => {
    const home = wrapped(daily(machine(), "web", 0), "other", 0, 5).at(second(1000));
    expect(await home.run("stalls api --name nightly --check")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("That job is in: web"),
    });
    expect((await home.run("stalls web --name nightly --check --since 1m")).status).toBe(0);
  });

  test("and a fresh clone is the same project", async () => {
    const home = daily(daily(machine(), "build-1", 0, { remote: 7 }), "build-2", 1, { remote: 7 });
    expect(await missed(home, 1.5)).toEqual([]);
  });

  test("and is retired alone: by the target or the current folder, and never by a guess", async () => {
    const home = namesakes().at(second(2 * DAY_S));
    expect((await home.run("runs --retire nightly")).stderr).toContain("Say which");
    expect((await home.json("runs web --retire nightly")).retired_in).toEqual(["web"]);
    expect(await missed(home, 2)).toEqual(["api"]);
    daily(home, "web", 1).at(second(3 * DAY_S));
    await home.text("runs --retire nightly", { cwd: home.path("api") });
    expect(await missed(home, 3)).toEqual(["web"]);
  });

  test("and the command that nem suggests keeps each name as one word", async () => {
    const home = daily(daily(machine(), "my api", 0, { name: "a; b" }), "web", 1, { name: "a; b" });
    expect((await home.run(["runs", "--retire", "a; b"])).stderr).toContain("nem runs 'my api' --retire 'a; b'");
  });

  test.each(["runs --retire nightly", "runs api --retire nightly"])(
    "and `%s` reaches it from where its project has moved to",
    async (line) => {
      const home = daily(daily(machine(), "api", 0), "renamed", 2);
      rmSync(home.path("api"), { recursive: true });
      await home.at(second(2.5 * DAY_S)).text(line, { cwd: home.path("renamed") });
      expect([await missed(home, 2.5), await missed(home, 4)]).toEqual([[], ["renamed"]]);
    },
  );
});

test.each([-3600, 3600])("a run keeps its chat and its length when the clock is set by %i s", async (shiftS) => {
  const dead = claude("a", { headless: true, start: second(10) })
    .prompt(0)
    .call(1, "Bash");
  const home = wrapped(machine(dead), "job", shiftS, shiftS + 100, { clockShiftsMs: [shiftS * 1000] });
  expect((await home.json("runs")).runs).toMatchObject([{ name: "job", chat: "a", verdict: "killed", duration_s: 90 }]);
});

test("a run that a clock since set back has stamped is found, but not one whose stamps are far ahead", async () => {
  const dead = (id, aheadS) =>
    claude(id, { headless: true, start: Date.now() + aheadS * 1000 })
      .prompt(0)
      .exit(1, 1);
  const home = machine(dead("soon", 3600), dead("wrong", 400 * DAY_S));
  delete home.env.NEM_NOW;
  expect(await rows(home)).toEqual(["null soon killed"]);
});
