import { expect, test } from "vitest";
import { claude, machine } from "../support/machine.js";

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
