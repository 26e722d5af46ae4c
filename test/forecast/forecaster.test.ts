import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buildTurns } from "../../src/core/turns/build.js";
import { isFinished } from "../../src/core/turns/turn.js";
import { Distribution } from "../../src/forecast/distribution.js";
import { computeFeatures } from "../../src/forecast/features.js";
import { Forecaster } from "../../src/forecast/forecaster.js";
import { Correction } from "../../src/forecast/learners.js";
import { SHIPPED_MODEL } from "../../src/forecast/model.js";
import { listPastTurns } from "../../src/forecast/past-turn.js";
import { Replay } from "../../src/forecast/replay.js";
import { history } from "../support/histories.js";
import { eventsOf } from "../support/reading.js";

function replayed(eventsByChat) {
  const chats = eventsByChat.map((events, at) => ({
    id: `${at}`,
    source: "claude-code",
    project: "/api",
    ...buildTurns(events),
  }));
  const pastTurns = chats.flatMap((chat) => listPastTurns(chat).pastTurns).filter(({ turn }) => isFinished(turn));
  return [...new Replay(new Forecaster(SHIPPED_MODEL)).over(pastTurns)];
}

describe("a forecast", () => {
  test("is unchanged by anything that happens after its moment", () => {
    const events = history(6).map(eventsOf);
    const forecasts = replayed(events);
    fc.assert(
      fc.property(
        fc.constantFrom(...forecasts),
        fc.integer({ min: 1, max: 900_000 }),
        ({ startedAtMs, elapsedMs, window }, delayMs) => {
          const atMs = startedAtMs + elapsedMs;
          const altered = (event) => ({
            ...event,
            atMs: event.atMs + delayMs,
            activity: "push",
            failed: true,
            traits: { chars: 9 },
          });
          const again = replayed(
            events.map((chat) => chat.map((event) => (event.atMs > atMs ? altered(event) : event))),
          );
          const same = again.find((one) => one.startedAtMs === startedAtMs && one.elapsedMs === elapsedMs);
          expect(same.window).toEqual(window);
        },
      ),
      { numRuns: 25 },
    );
  });

  test("is a whole distribution, whose chances and quantiles agree", () => {
    const logs = fc.array(fc.double({ min: 4, max: 9, noNaN: true }), { minLength: 7, maxLength: 7 });
    fc.assert(
      fc.property(logs, fc.double({ min: 0.02, max: 0.98, noNaN: true }), (knots, level) => {
        const distribution = new Distribution(knots);
        expect(distribution.chanceWithin(distribution.quantileMs(level))).toBeCloseTo(level, 2);
      }),
    );
  });

  test("uses weights that fit its features, and stay under 300 KB", () => {
    const { first, hidden, outputs } = SHIPPED_MODEL.network;
    const { values } = computeFeatures(
      { context: { startedAtMs: 1 }, elapsedMs: 0 },
      new Forecaster(SHIPPED_MODEL).statistics,
      SHIPPED_MODEL,
    );
    expect(first.length).toBe((values.length + 1) * (hidden + outputs));
    expect(values.length).toBeLessThanOrEqual(Correction.MOST_INPUTS);
    expect(readFileSync("src/forecast/weights.json").length).toBeLessThan(300_000);
  });
});
