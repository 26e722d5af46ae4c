import { describe, expect, test } from "vitest";
import { buildTurns, lengthMs } from "../../src/core/turns.js";
import { mendFutureStamps } from "../../src/core/wrong-stamps.js";

const YEAR = 365 * 86_400;

/** The lengths of the turns of prompts and replies at these seconds. */
function lengths(...seconds) {
  const events = seconds.map((at, key) => ({
    key,
    ref: 0,
    atMs: 1e12 + at * 1000,
    kind: key % 2 ? "reply" : "prompt",
  }));
  const conversation = buildTurns(events);
  mendFutureStamps(conversation);
  return conversation.turns.map((turn) => lengthMs(turn) && lengthMs(turn) / 1000);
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
