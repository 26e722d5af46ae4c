import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../fixtures/random.js";
import { compareSamples, MEDIAN, quantile, sortAscending } from "../../src/core/statistics.js";

test("the median of copies is that of the samples written out", () => {
  const chat = fc.tuple(fc.array(fc.nat(50), { minLength: 1, maxLength: 5 }), fc.nat(3));
  fc.assert(
    fc.property(fc.array(chat, { minLength: 1, maxLength: 6 }), (chats) => {
      const all = chats.flatMap(([values, copies]) => Array.from({ length: copies }, () => values).flat());
      const median = MEDIAN(chats.map(([values]) => values.map((value) => ({ value }))));
      expect(median(Uint32Array.from(chats, ([, copies]) => copies))).toBe(quantile(sortAscending(all), 0.5));
    }),
  );
});

test.each([5, 15])("with %d unequal chats a side, chance is called a difference about one time in twenty", (chats) => {
  const random = new Random(3);
  const chat = (pace) => Array.from({ length: 1 + random.below(12) }, () => ({ value: random.around(pace, 0.3) }));
  const side = () => Array.from({ length: chats }, () => chat(random.around(20)));
  const alarms = Array.from({ length: 300 }, () => compareSamples(side(), side(), MEDIAN)).filter(
    ({ low, high }) => low > 1 || high < 1,
  );
  // One in twenty is 15, give or take 4.
  expect(alarms.length).toBeLessThanOrEqual(19);
});
