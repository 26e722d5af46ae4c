import { describe, expect, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { history } from "../support/histories.js";
import { claude, machine } from "../support/machine.js";

describe("calibration", () => {
  test("finds that the windows hold and beat the baseline on a history with habits", async () => {
    const { verdict, start, by_source } = await machine(...history(40)).json("calibration");
    expect([verdict, start.forecasts, by_source.length]).toEqual(["holds", expect.closeTo(378, -1), 2]);
    expect(start.skill).toBeGreaterThan(0.15);
  });

  test("says when the sample is too small, and when the windows do not hold", async () => {
    expect(await machine(...history(3)).text("calibration")).toContain("Too few turns to judge");
    const [everWilder, random] = [claude(), new Random(1)];
    for (let turn = 0; turn < 90; turn++)
      everWilder
        .prompt(5)
        .tool(300 * 1.07 ** (turn * Math.sign(random.normal())), "Bash", { timeout: 1e9 })
        .reply(0);
    expect(await machine(everWilder).text("calibration")).toContain("The windows do not hold");
  });

  test("scores declared windows", async () => {
    const nem = machine(claude().turn(0, 300)).at("2026-03-09T10:01Z");
    for (const window of ["--min 5 --max 12", "--min 1 --max 5"])
      await nem.text(`eta write --chat chat-1 --state working --phase review ${window}`);
    expect((await nem.json("calibration")).etas[0]).toEqual({
      basis: "declared",
      written: 2,
      scored: 2,
      held: 1,
      early: 1,
      late: 0,
    });
  });
});
