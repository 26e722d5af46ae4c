import { expect, test } from "vitest";
import { claude, machine } from "../../support/machine.js";

test("the page has the terminal's figures, under the same filters, against the period before", async () => {
  const march = (id, day) => claude(id, { start: `2026-03-${day}T23:59:00Z` });
  const home = machine(
    march("before", "03").turn(0, 30),
    march("a", 10).turn(0, 120).turn(45, 10),
    march("b", 10).turn(30, 20),
  );
  const report = await home.json("report --period last-week");
  expect(report.total).toEqual(await home.total("--period last-week"));
  expect(report.tools).toEqual((await home.json("stats --period last-week --by tool")).groups);
  expect(report).toMatchObject({
    comparison: { before: { from: "2026-03-02T00:00:00.000Z", figures: { active_s: 30 } } },
    days: [
      { day: "2026-03-10", active_s: 80 },
      { day: "2026-03-11", active_s: 115 },
    ],
    turn_lengths: { counts: [0, 1, 1, 0, 0, 1, 0, 0, 0, 0] },
    waits: { total_s: 45 },
  });
  expect(report.lanes.map(({ lane, who }) => `${lane} ${who}`)).toEqual([
    "0 agent",
    "1 agent",
    "0 agent",
    "0 human",
    "0 agent",
  ]);
});

test("a turn's wait counts even if the next prompt is outside the range", async () => {
  const late = claude("late", { start: "2026-03-10T23:58:00Z" }).turn(0, 10).turn(20, 10).turn(100, 10).turn(7, 10);
  const home = machine(late);
  expect((await home.json("report --until 2026-03-10")).waits.total_s).toBe(120);
  expect((await home.json("report")).waits.total_s).toBe(127);
});

test("the longest turns are those of the range, even if other chats have longer ones outside it", async () => {
  const start = "2026-03-10T09:00:00Z";
  const longerBefore = Array.from({ length: 9 }, (_, index) =>
    claude(`early-${index}`, { start })
      .turn(0, 500)
      .turn(86_400, 10 + index),
  );
  const home = machine(...longerBefore, claude("late", { start: "2026-03-11T09:00:00Z" }).turn(0, 60).turn(9, 70));
  const { longest_turns } = await home.json("report --since 2026-03-11");
  expect(longest_turns.map(({ duration_s }) => duration_s)).toEqual([70, 60, 18, 17, 16, 15, 14, 13]);
});

const on = (at, project, seconds) =>
  claude(`${project} ${at}`.replace(/\W/g, "-"), { start: `2026-${at}Z`, cwd: `/code/${project}` }).turn(0, seconds);

test("a period that is not over is set against the same part of the one before, for each project too", async () => {
  const home = machine(
    on("03-09T09:00", "api", 60),
    on("03-11T15:00", "api", 900),
    on("03-10T09:00", "web", 30),
    on("03-16T09:00", "api", 90),
  ).at("2026-03-18T12:00Z");
  for (const range of ["--period this-week", "--since 2026-03-16 --until 2026-03-22"])
    expect((await home.json(`report ${range}`)).comparison).toMatchObject({
      is_partial: true,
      current: { to: "2026-03-18T12:00:00.000Z", projects: [{ key: "api", active_s: 90 }] },
      before: {
        to: "2026-03-11T12:00:00.000Z",
        projects: [
          { key: "api", active_s: 60 },
          { key: "web", active_s: 30 },
        ],
      },
    });
  expect((await home.json("report --since 2026-03-10")).comparison.history_starts).toBe("2026-03-09T09:00:00.000Z");
  expect((await home.json("report --since 2026-03-16")).comparison.before).toMatchObject({
    from: "2026-03-13T00:00:00.000Z",
    to: "2026-03-15T12:00:00.000Z",
  });
});

test.each([
  ["--period last-week", "day", "2026-03-09", "2026-03-15"],
  ["--period this-week", "day", "2026-03-16", "2026-03-20"],
  ["", "week", "2026-01-01", "2026-03-17"],
])("with %j the bars cover the period, and no more", async (range, unit, first, last) => {
  const report = await machine(
    on("01-01T09:00", "api", 60),
    on("03-10T09:00", "api", 60),
    on("03-17T09:00", "api", 60),
  ).json(`report ${range}`);
  expect([report.unit, report.buckets[0].first_day, report.buckets.at(-1).last_day]).toEqual([unit, first, last]);
});
