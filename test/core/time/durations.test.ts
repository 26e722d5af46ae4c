import { describe, expect, test } from "vitest";
import { formatWindow, parseDuration } from "../../../src/core/time/durations.js";
import { ago, compute, format, line } from "../../../src/index.js";
import { at, MINUTE, START } from "../../support/chat-events.js";

describe("wording", () => {
  test.each([
    [40.9 / 60, "40s"],
    [45.9, "45m"],
    [130, "2h10m"],
    [120, "2h"],
    [76 * 60 + 59, "3d 4h"],
    [48 * 60, "2d"],
  ])("%d minutes are %s", (minutes, text) => expect(format(minutes * MINUTE)).toBe(text));

  test("ago gives the largest unit, in English or Spanish", () => {
    const now = START + 77 * 60 * MINUTE;
    expect([ago(START, now), ago(START, now, "es"), ago(now - 5, now), ago(null, now)]).toEqual([
      "3d ago",
      "hace 3d",
      "just now",
      "never",
    ]);
  });

  test("a line has active time, calendar time, sessions and the last activity", () => {
    const span = compute([at(0, "user"), at(130, "assistant")]);
    expect(line(span, START + 140 * MINUTE)).toBe("active 30m · calendar 2h10m · 2 sessions · last 10m ago");
  });

  test("a window rounds up", () => {
    expect([
      formatWindow(4.1 * MINUTE, 12 * MINUTE),
      formatWindow(39_100, 5.2 * MINUTE),
      formatWindow(0, 3 * MINUTE),
    ]).toEqual(["5-12m", "40s-6m", "0-3m"]);
  });

  test("a duration needs a unit", () => {
    expect(["1h30m", "2 Days", "0", "10", "5x", "-5m"].map(parseDuration)).toEqual([
      90 * MINUTE,
      2880 * MINUTE,
      0,
      null,
      null,
      null,
    ]);
  });
});
