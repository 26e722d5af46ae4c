import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compute, merge } from "../../../src/index.js";
import { at, chat, MINUTE, START } from "../../support/chat-events.js";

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
});
