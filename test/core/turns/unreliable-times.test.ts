import { describe, expect, test } from "vitest";
import { buildTurns } from "../../../src/core/turns/build.js";
import { turnLengthMs } from "../../../src/core/turns/turn.js";
import { claude, machine } from "../../support/machine.js";

const YEAR = 365 * 86_400;

/** The lengths of the turns of prompts and replies at these seconds. */
function lengths(...seconds) {
  const events = seconds.map((at, key) => ({
    key,
    ref: 0,
    atMs: 1e12 + at * 1000,
    kind: key % 2 ? "reply" : "prompt",
  }));
  return buildTurns(events).turns.map((turn) => turnLengthMs(turn) && turnLengthMs(turn) / 1000);
}

describe("a stamp from the future", () => {
  test("on a reply leaves its turn's length unknown", () => {
    expect(lengths(0, 60, 200, 260 + YEAR, 400, 460)).toEqual([60, null, 60]);
  });

  test("on a prompt does too", () => {
    expect(lengths(0, 60, 200 + YEAR, 260, 400, 460)).toEqual([60, null, 60]);
  });

  test("is not blamed on the turn before one from the past", () => {
    expect(lengths(0, 60, 200, 260, 400 - YEAR, 460 - YEAR)).toEqual([60, 60, 60]);
  });
});

describe("a last reply that is stamped backwards", () => {
  const withReplyAfter = (seconds) =>
    machine(claude().turn(0, 60).prompt(100).call(10, "Read").result(30).reply(seconds));

  test.each([-20, -3600, -YEAR])(
    "by %i s leaves its turn's length unknown, and the chat's time whole",
    async (back) => {
      const home = withReplyAfter(back);
      expect((await home.csv("turns")).map(({ duration_s }) => duration_s)).toEqual(["60", ""]);
      expect(await home.total()).toMatchObject({ sessions: 1, wall_s: 200, finished_turns: 1 });
    },
  );

  test("by a second is a clock being set", async () => {
    expect((await withReplyAfter(-1).csv("turns")).at(-1).duration_s).toBe("40");
  });
});
