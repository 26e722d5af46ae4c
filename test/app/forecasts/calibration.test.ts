import { describe, expect, test } from "vitest";
import { Random } from "../../../fixtures/random.js";
import { history } from "../../support/histories.js";
import { claude, machine } from "../../support/machine.js";

describe("calibration", () => {
  test("finds that the windows hold and beat the baseline on a history with habits", async () => {
    const { verdict, start, by_source } = await machine(...history(40)).json("calibration");
    expect([verdict, start.forecasts, by_source.length]).toEqual(["holds", expect.closeTo(378, -1), 2]);
    expect(start.skill).toBeGreaterThan(0.15);
  });

  test("says when the sample is too small, and when the windows do not hold", async () => {
    expect(await machine(...history(3)).text("calibration")).toContain("Too few turns to judge");
    const everWilder = claude();
    const random = new Random(1);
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

describe("the replay", () => {
  const chats = history(12, 86_400_000);
  const fresh = (files) => machine(...files).text("calibration --rows -");

  test("goes on from where it stopped, and gives what a fresh one gives", async () => {
    const nem = machine();
    for (const some of [chats.slice(0, 5), chats.slice(5, 9), [], chats.slice(9)])
      await nem.save(...some).json("calibration");
    expect(await nem.text("calibration --rows -")).toEqual(await fresh(chats));
    expect((await nem.json(["sql", "select count(*) as steps from replays"])).rows).toEqual([{ steps: 3 }]);
  });

  test("starts anew when older turns arrive, or are forgotten", async () => {
    const nem = machine(...chats.slice(4));
    await nem.json("calibration");
    expect(await nem.save(...chats).text("calibration --rows -")).toEqual(await fresh(chats));
    await nem.text(`forget ${chats[2].id} --yes`);
    expect(await nem.text("calibration --rows -")).toEqual(await fresh(chats.toSpliced(2, 1)));
  });
});

test("rows sent to /dev/stdout are alone there, as with -", async () => {
  const nem = machine(claude().turn(0, 5));
  expect(await nem.text("calibration --rows /dev/stdout")).toBe(await nem.text("calibration --rows -"));
});
