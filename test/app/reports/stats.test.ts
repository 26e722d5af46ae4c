import { describe, expect, test } from "vitest";
import { mapInOrder } from "../../support/in-order.js";
import { claude, codex, machine } from "../../support/machine.js";

const keyed = (report, figure) => Object.fromEntries(report.groups.map((group) => [group.key, group[figure]]));

describe("stats", () => {
  test("splits active time into agent and human, and counts parallel chats once on the clock", async () => {
    const nem = machine(claude("a").turn(0, 60).turn(600, 120), claude("b").turn(30, 60));
    expect(await nem.total()).toEqual({
      active_s: 540,
      agent_s: 240,
      human_s: 300,
      clock_s: 480,
      wall_s: 780,
      sessions: 2,
      messages: 6,
      chats: 2,
      turns: 3,
      first: "2026-03-09T10:00:00.000Z",
      last: "2026-03-09T10:13:00.000Z",
      finished_turns: 3,
      turn_p10_s: 60,
      turn_p50_s: 60,
      turn_p90_s: 108,
    });
    expect(await nem.total("--wait-cap 1m --work-cap 90s --session-gap 5m")).toMatchObject({
      active_s: 270,
      sessions: 3,
    });
  });

  test("cuts time at local midnight and at the range", async () => {
    const nem = machine(claude("a", { start: "2026-03-09T22:50:00Z" }).prompt(0).tool(299, "Bash").reply(900));
    expect(keyed(await nem.json("stats --by day --tz Europe/Madrid"), "active_s")).toEqual({
      "2026-03-09": 600,
      "2026-03-10": 600,
    });
    expect((await nem.total("--until 2026-03-09 --tz Europe/Madrid")).active_s).toBe(600);
    expect(await nem.total("--since 2026-03-09T22:52")).toMatchObject({ active_s: 1080, messages: 2, turns: 0 });
  });

  test("knows periods, ages and sources", async () => {
    const nem = machine(claude().turn(0, 10), codex("t", { start: "2026-03-19T10:00:00Z" }).prompt(0).reply(7));
    const ranges = ["--period last-week", "--period yesterday", "--period this-month", "--since 7d", "--source claude"];
    expect(await mapInOrder(ranges, async (range) => (await nem.total(range)).active_s)).toEqual([10, 7, 17, 7, 10]);
    expect(keyed(await nem.json("stats --by week"), "turns")).toEqual({ "2026-03-09": 1, "2026-03-16": 1 });
    expect(keyed(await nem.json("stats --by model"), "active_s")).toEqual({ "claude-opus": 10, "gpt-codex": 7 });
    expect(await nem.text("stats --period today")).toContain("The last was on 2026-03-19");
    expect(await nem.text("stats --until 2026-03-01")).toContain("There is later activity, up to 2026-03-19.");
  });

  test("by phase and by tool shows where the agent's time goes, as the export does", async () => {
    const nem = machine(claude().prompt(0).tool(4, "Edit").tool(20, "Bash", { command: "npm test" }).reply(4));
    const byPhase = await nem.json("stats --by phase");
    expect(keyed(byPhase, "agent_s")).toEqual({ null: 1, implementation: 5, verification: 24 });
    expect(keyed(byPhase, "turn_p50_s")).toMatchObject({ implementation: 29, verification: 24 });
    expect((await nem.csv("phases")).map((row) => `${row.phase} ${row.remaining_s}`)).toEqual([
      "implementation 29",
      "verification 24",
    ]);
    expect(keyed(await nem.json("stats --by tool"), "agent_s")).toEqual({ Edit: 4, Bash: 20 });
  });

  test("says which path it looked for, and when the config hides a project", async () => {
    const nem = machine(claude().turn(0, 10));
    expect((await nem.run("stats ./web")).stderr).toContain(`matches "${nem.path("web")}"`);
    nem.write("nem/config.json", '{"exclude": ["api"]}');
    expect((await nem.run("stats api")).stderr).toContain('"exclude" hides "api"');
    expect(await nem.text("stats")).toContain('"exclude" hides every chat');
  });

  test("takes a project, a path or the start of a chat's id, and names the nearest for a miss", async () => {
    const nem = machine(claude("abc-1").turn(0, 10), claude("abd-2", { cwd: "/code/web" }).turn(0, 7));
    expect(
      await mapInOrder(["API", "/code/web/src", "abd", "/code"], async (target) => (await nem.total(target)).active_s),
    ).toEqual([10, 7, 7, 17]);
    expect((await nem.run("stats wbe")).stderr).toContain("Nearest: web");
    expect((await nem.run("stats ab")).stderr).toMatch(/could be abc-1.*abd-2/);
  });
});

test("--source may be given twice", async () => {
  const nem = machine(claude().turn(0, 5), codex().prompt(0).reply(7));
  nem.write("chats.csv", "chat,role,timestamp\na,user,2026-03-09 14:00:00\na,assistant,2026-03-09 14:00:30\n");
  await nem.text("import chats.csv");
  expect((await nem.total("--source codex --source table")).active_s).toBe(37);
});

test("a project answers to the name that an alias has replaced", async () => {
  const nem = machine(claude().turn(0, 5));
  nem.write("nem/config.json", '{"aliases": {"api": "backend"}}');
  expect((await nem.json("stats api")).groups).toMatchObject([{ key: "backend", active_s: 5 }]);
});
