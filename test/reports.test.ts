import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mapInOrder } from "./in-order.js";
import { claude, codex, machine } from "./machine.js";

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
    expect(keyed(await nem.json("stats --by tool"), "agent_s")).toEqual({ null: 6, Edit: 4, Bash: 20 });
  });

  test("says which path it looked for, and when the config hides a project", async () => {
    const nem = machine(claude().turn(0, 10));
    expect((await nem.run("stats ./web")).stderr).toContain(`matches "${nem.path("web")}"`);
    nem.write("nem/config.json", '{"exclude": ["api"]}');
    expect((await nem.run("stats api")).stderr).toContain('"exclude" hides "api"');
    expect(await nem.text("stats")).toContain('"exclude" hides every chat');
  });

  test("is explained by `nem help stats`", async () => {
    const nem = machine();
    expect(await nem.text("help stats")).toBe(await nem.text("stats --help"));
    expect(await nem.text("help")).toBe(await nem.text("--help"));
  });

  test("takes a project, a path or the start of a chat's id, and names the nearest for a miss", async () => {
    const nem = machine(claude("abc-1").turn(0, 10), claude("abd-2", { cwd: "/code/web" }).turn(0, 7));
    expect(
      await mapInOrder(["API", "/code/web/src", "abd", "/code"], async (target) => (await nem.total(target)).active_s),
    ).toEqual([10, 7, 7, 17]);
    expect((await nem.run("stats wbe")).stderr).toContain("Nearest: web");
    expect((await nem.run("stats ab")).stderr).toMatch(/could be abc-1.*abd-2/);
  });

  test.each([
    ["stats --since soon", "--since (soon)"],
    ["stats --since 2026-02-30", "--since (2026-02-30)"],
    ["stats --since 03/04/2026", "day-first or month-first"],
    ["stats --since 2026-03-10 --until 2026-03-09", "is not before"],
    ["stats --tz Mars/Base", "--tz (Mars/Base)"],
    ["stats --work-cap 10", "with a unit"],
    ["stats --by colour", "Choices"],
    ["stats --bogus", "bogus"],
    ["stast", "Did you mean `nem stats`?"],
  ])("`%s` is wrong usage", async (command, message) => {
    expect(await machine().run(command)).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("the screen", () => {
  test("with no transcripts says where nem looked, and offers the demo", async () => {
    const nem = machine();
    expect(await nem.text("")).toMatch(/\.claude\/projects[\s\S]*\.codex\/sessions[\s\S]*nem --demo/);
  });

  test("of the demo is labelled, and leaves no store", async () => {
    const nem = machine();
    expect(await nem.text("--demo")).toMatch(/^DEMO[\s\S]*Active/);
    expect(existsSync(nem.store)).toBe(false);
  });

  test.each(["stats", "stats --by chat", "stats --by phase", "timeline", "timeline a-chat"])(
    "of `%s` fits 80 columns",
    async (command) => {
      const long = "a-very-long-name-".repeat(6);
      const chat = claude("a-chat", { cwd: `/code/${long}`, branch: long }).title("a long title ".repeat(12));
      const text = await machine(chat.prompt(0).tool(9, `mcp__${long}`).reply(1).turn(90_000, 5)).text(command);
      expect(text.split("\n").filter((line) => line.length > 80 && line.includes(" "))).toEqual([]);
    },
  );

  test("of a timeline shows each session, and for one chat each turn", async () => {
    const nem = machine(claude().title("Fix login").prompt(0).tool(94, "Bash").reply(5).turn(7200, 5).turn(7200, 5));
    expect(await nem.text("timeline")).toMatch(/2026-03-09 10:00 +6m +chat-1 +api +main +Fix login/);
    expect(await nem.text("timeline --limit 1")).toContain("and 2 earlier sessions: add --all");
    expect(await nem.text("timeline chat-1")).toMatch(/1m40s +█+ +done +Bash +1m34s/);
  });

  test.each(["stats", "stats --json", "timeline", "timeline --json", "export --kind chats", "stats nothing"])(
    "of `%s` gets no control character from a transcript",
    async (command) => {
      const evil = "x\u001b[2J\u009b\u0007\u202e";
      const { stdout, stderr } = await machine(
        claude("a", { cwd: `/code/${evil}`, branch: evil })
          .title(evil)
          .turn(0, 5),
      ).run(command);
      expect(stdout + stderr).toContain("[2J");
      expect((stdout + stderr).replace(/\r?\n/g, "")).not.toMatch(/[\p{Cc}\u202e]/u);
    },
  );
});

describe("export", () => {
  test("leaves unknown cells empty, and keeps a formula as text", async () => {
    expect(await machine(claude("a", { cwd: "/code/=SUM(1,2)" }).turn(0, 1.5)).text("export --kind turns")).toBe(
      "chat,project,source,model,started_at,duration_s,blocked_s,trigger,outcome,tool_calls,branch\r\n" +
        `a,"'=SUM(1,2)",claude-code,claude-opus,2026-03-09T10:00:00.000Z,1.5,,prompt,done,0,main\r\n`,
    );
  });

  test("gives events the roles of who really spoke", async () => {
    const nem = machine(claude().prompt(0).tool(1, "Read").interrupt(1).prompt(5));
    expect((await nem.csv("events")).map(({ role }) => role)).toEqual(["user", "tool", "tool", "assistant"]);
  });

  test("writes a file, but never over a transcript", async () => {
    const chat = claude().turn(0, 5);
    const nem = machine(chat);
    await nem.text("export --kind chats --out chats.csv");
    expect(readFileSync(nem.path("chats.csv"), "utf8")).toContain("chat-1,api,claude-code,5,5,0");
    expect((await nem.run(`export --out ${chat.path}`)).status).toBe(1);
    expect(readFileSync(nem.path(chat.path), "utf8")).toBe(chat.text);
  });

  test("is quiet on a closed pipe", async () => {
    const { child, done } = machine(claude().turn(0, 5)).start("export --kind events");
    child.stdout.destroy();
    expect(await done).toMatchObject({ status: 0, stderr: "" });
  });
});
