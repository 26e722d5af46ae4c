import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Calendar } from "../src/core/calendar.js";
import { formatWindow, parseDuration } from "../src/core/format.js";
import { intervalsOf } from "../src/core/intervals.js";
import { sum } from "../src/core/quantiles.js";
import { DEFAULT_CAPS, inTimeOrder } from "../src/core/span.js";
import { ALL_TIME } from "../src/core/time-range.js";
import { TotalsAccumulator } from "../src/core/totals.js";
import { ago, compute, format, line, merge } from "../src/index.js";

const MINUTE = 60_000;
// The night before clocks go forward in Europe.
const START = Date.UTC(2026, 2, 28, 20);
const at = (minutes, role) => ({ role, atMs: START + minutes * MINUTE });

describe("a span", () => {
  test("caps a wait at 5 minutes and work at 30", () => {
    const span = compute([at(0, "user"), at(40, "assistant"), at(50, "user"), at(52, "assistant")]);
    expect(span).toMatchObject({ activeMs: 37 * MINUTE, wallMs: 52 * MINUTE, sessions: 1, messages: 4 });
  });

  test("starts a session only after a gap strictly longer than 45 minutes", () => {
    expect(compute([at(0, "user"), at(45, "tool")]).sessions).toBe(1);
    expect(compute([at(0, "user"), at(45.01, "tool")]).sessions).toBe(2);
  });

  test("drops events with no positive time, and keeps the order of equal times", () => {
    const events = [at(10, "user"), at(0, "user"), at(0, "assistant"), { role: "tool", atMs: 0 }, { role: "tool" }];
    expect(compute(events)).toMatchObject({ activeMs: 5 * MINUTE, messages: 3 });
  });

  test("is empty for no events, and one session of no time for one", () => {
    expect(compute([])).toEqual({ activeMs: 0, wallMs: 0, sessions: 0, messages: 0, firstMs: null, lastMs: null });
    expect(compute([at(0, "user")])).toMatchObject({ activeMs: 0, sessions: 1, firstMs: START });
  });

  test("takes other caps, and refuses a negative one", () => {
    const events = [at(0, "assistant"), at(20, "user")];
    expect(compute(events, { waitCapMs: 0, sessionGapMs: MINUTE })).toMatchObject({ activeMs: 0, sessions: 2 });
    expect(() => compute(events, { workCapMs: -1 })).toThrow("workCapMs");
  });
});

const role = fc.constantFrom("user", "assistant", "tool");
const chat = fc.array(fc.record({ role, atMs: fc.integer({ min: START, max: START + 1800 * MINUTE }) }), {
  maxLength: 60,
});
const intervals = (events) => intervalsOf(inTimeOrder(events.map((event) => ({ ...event, part: 0 }))), DEFAULT_CAPS);
function totals(chats, within = ALL_TIME) {
  const totals = new TotalsAccumulator();
  for (const events of chats) for (const interval of intervals(events)) totals.add(events, interval, within);
  return totals.totals();
}

describe("for any events", () => {
  test("active time is at most calendar time in one chat", () => {
    fc.assert(fc.property(chat, (events) => compute(events).activeMs <= compute(events).wallMs));
  });

  test("merge is associative and commutative, with the empty span as identity", () => {
    const span = chat.map((events) => compute(events));
    fc.assert(
      fc.property(span, span, span, (a, b, c) => {
        expect(merge(merge(a, b), c)).toEqual(merge(a, merge(b, c)));
        expect(merge(a, b)).toEqual(merge(b, a));
        expect(merge(a, compute([]))).toEqual(a);
      }),
    );
  });

  test("roll-ups give the merged span, and clock time is at most active time", () => {
    fc.assert(
      fc.property(fc.array(chat, { maxLength: 4 }), (chats) => {
        const total = totals(chats);
        expect(total).toMatchObject(chats.map((events) => compute(events)).reduce(merge, compute([])));
        expect(total.clockMs).toBeLessThanOrEqual(total.activeMs);
      }),
    );
  });

  test("a chat beside its twin doubles active time and leaves clock time", () => {
    fc.assert(fc.property(chat, (events) => totals([events, [...events]]).clockMs === compute(events).activeMs));
  });

  test("days add up to the total, in any zone", () => {
    const zone = fc.constantFrom("UTC", "Europe/Madrid", "Asia/Kathmandu", "America/St_Johns");
    fc.assert(
      fc.property(fc.array(chat, { maxLength: 3 }), zone, (chats, name) => {
        const days = new Calendar(name).periodsOver("day", { startMs: START, endMs: START + 1900 * MINUTE });
        for (const figure of ["activeMs", "agentMs", "clockMs", "messages"]) {
          expect(sum(days.map((day) => totals(chats, day)[figure]))).toBe(totals(chats)[figure]);
        }
      }),
    );
  });
});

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
