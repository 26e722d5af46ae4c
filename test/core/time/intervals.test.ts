import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sum } from "../../../src/core/statistics.js";
import { Calendar } from "../../../src/core/time/calendar.js";
import { buildIntervals, clip, TotalsAccumulator } from "../../../src/core/time/intervals.js";
import { DEFAULT_CAPS, inTimeOrder } from "../../../src/core/time/span.js";
import { ALL_TIME } from "../../../src/core/time/time-range.js";
import { compute, merge } from "../../../src/index.js";
import { chat, MINUTE, START } from "../../support/chat-events.js";

const intervals = (events) => buildIntervals(inTimeOrder(events.map((event) => ({ ...event, turn: 0 }))), DEFAULT_CAPS);
function totals(chats, within = ALL_TIME) {
  const accumulator = new TotalsAccumulator();
  for (const events of chats)
    for (const interval of intervals(events).flatMap((whole) => clip(whole, within) ?? []))
      accumulator.add(events, interval);
  return accumulator.totals();
}

describe("for any events", () => {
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
