import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { mapInOrder } from "../../support/in-order.js";
import { claude, machine } from "../../support/machine.js";

const WORKING = "eta write --file eta.json --state working --phase verification";
const shown = async (nem) => (await nem.text("eta --file eta.json show")).trim();

test.each([
  ["notes.txt", "my notes"],
  ["package.json", '{"name": "api", "version": "1.0.0"}'],
  ["tsconfig.json", '{ // strict\n"compilerOptions": {} }'],
  ["chat.jsonl", claude().turn(0, 5).text],
])("%s is not overwritten with a record", async (name, text) => {
  const nem = machine();
  nem.write(name, text);
  const refused = await nem.run(WORKING.replace("eta.json", name));
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("not an ETA record") });
  expect(readFileSync(nem.path(name), "utf8")).toBe(text);
  expect(await nem.csv("etas")).toEqual([]);
});

test.each(["", "{oops", '{"version": 1, "state": "wor'])("the damaged record '%s' is replaced", async (text) => {
  const nem = machine();
  nem.write("eta.json", text);
  await nem.text(WORKING);
  expect(await shown(nem)).toContain("WORKING");
});

describe("a declared window", () => {
  test("counts down, expires and goes stale, and notices a changed clock", async () => {
    const nem = machine().at("2026-03-20T12:00Z");
    await nem.text(`${WORKING} --min 5 --max 12`);
    expect(await shown(nem)).toBe(
      "verification | WORKING | rough next-attention window 5-12m | declared, not calibrated",
    );
    expect(await shown(nem.at("2026-03-20T12:03:30Z"))).toContain("window 2-9m");
    expect(await nem.json("eta show --file eta.json")).toMatchObject({
      state: "working",
      min_s: 90,
      max_s: 510,
      basis: "declared",
    });
    expect(await shown(nem.at("2026-03-20T12:13Z"))).toBe(
      "verification | WORKING | declared window expired; refresh needed",
    );
    expect(await shown(nem.at("2026-03-21T12:01Z"))).toMatch(/^verification \| STALE \| written 1d ago/);
    expect(await shown(nem.at("2026-03-20T11:00Z"))).toContain("clock changed");
  });

  test.each([
    ["needs-input --phase implementation --min 1 --max 2", "implementation | INPUT NEEDED"],
    ["ready --phase review", "review | READY FOR REVIEW"],
    ["waiting --phase external", "external | WAITING | next attention window unknown"],
  ])("--state %s shows %s", async (flags, line) => {
    const nem = machine();
    await nem.text(`eta write --file eta.json --state ${flags}`);
    expect(await shown(nem)).toBe(line);
  });

  test.each([
    ["--min 12 --max 5", "--min (12) is above --max (5)"],
    ["--min 5", "come together"],
    ["--min=-1 --max 5", "--min (-1)"],
    ["--min 1 --max soon", "--max (soon)"],
    ["--min 1 --max 2 --from-history", "cannot be combined"],
  ])("%s is refused, and the old record stays", async (flags, message) => {
    const nem = machine();
    await nem.text(`${WORKING} --min 1 --max 2`);
    const before = readFileSync(nem.path("eta.json"), "utf8");
    expect(await nem.run(`${WORKING} ${flags}`)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(readFileSync(nem.path("eta.json"), "utf8")).toBe(before);
  });

  test("needs its folder, and is not logged without it", async () => {
    const nem = machine();
    expect(await nem.run(`${WORKING} --file no/eta.json`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("does not exist"),
    });
    expect(await nem.csv("etas")).toEqual([]);
  });

  test("is scored against what happened", async () => {
    const nem = machine(claude().turn(0, 300)).at("2026-03-09T10:01Z");
    await nem.text(`${WORKING} --min 5 --max 12 --chat chat-1`);
    expect(await nem.csv("etas")).toMatchObject([
      { chat: "chat-1", project: "api", min_s: "300", basis: "declared", actual_s: "240" },
    ]);
  });
});

test("a missing or malformed record is unknown, with the cause", async () => {
  const nem = machine();
  expect(await shown(nem)).toMatch(/^UNKNOWN \| no record/);
  nem.write("eta.json", '{"version":1,"state":"dancing"}');
  expect(await shown(nem)).toMatch(/^UNKNOWN \| malformed.*state/);
});

test("with no file, each chat and each folder has its own record", async () => {
  const nem = machine();
  await nem.text("eta write --state ready --phase review", { CLAUDE_CODE_SESSION_ID: "a" });
  await nem.text("eta write --state waiting --phase external");
  const states = await mapInOrder(
    ["--chat a", "--chat ../b", ""],
    async (flags) => (await nem.json(`eta show ${flags}`)).state,
  );
  expect(states).toEqual(["ready", "unknown", "waiting"]);
});

describe("--from-history", () => {
  /** The nth turn has 10 × n seconds left when it starts its tests. */
  function testRuns(turns, cwd) {
    const chat = claude(`chat${cwd.replaceAll("/", "-")}`, { cwd });
    for (let n = 1; n <= turns; n++)
      chat
        .prompt(60)
        .tool(10 * n - 1, "Bash", { command: "npm test" })
        .reply(1);
    return chat;
  }

  test("cites the project's turns in that phase, as stats shows them", async () => {
    const nem = machine();
    nem.save(testRuns(21, nem.home));
    expect(await nem.text(`${WORKING} --from-history`)).toMatch(
      /window 30s-4m \| calibrated on 21 turns in nem-test-\w+\n/,
    );
    const { cited } = JSON.parse(readFileSync(nem.path("eta.json"), "utf8")).window;
    expect(cited).toMatchObject({ scope: "project-phase", count: 21, p10_s: 30, p50_s: 110, p90_s: 190 });
    expect((await nem.json("stats --by phase")).groups[0]).toMatchObject({
      finished_turns: 21,
      turn_p10_s: 30,
      turn_p90_s: 190,
    });
  });

  test("widens the comparison, and says so", async () => {
    const nem = machine(testRuns(20, "/code/web"));
    expect(await nem.text(`${WORKING} --from-history`)).toMatch(/20 turns in all projects\n/);
    expect(await nem.text(`${WORKING} --from-history --phase review`)).toContain("20 turns in all projects, any phase");
  });

  test("writes no window from fewer than 20 turns, and says why", async () => {
    const { stdout, stderr } = await machine(testRuns(19, "/code/web")).run(`${WORKING} --from-history`);
    expect(stdout).toContain("window unknown");
    expect(stderr).toContain("19 finished turns, and 20 are needed");
  });
});
