import { expect, test } from "vitest";
import { foldedClock } from "../../../../src/ui/shared/charts/day.js";

test("idle hours are folded away, and the work keeps one scale", () => {
  const pieces = [
    [2.1, 2.2],
    [9, 10],
    [10.4, 11],
  ].map(([from_h, to_h]) => ({ from_h, to_h }));
  const { scale, folds, pixelH } = foldedClock(pieces, 100, 644);
  expect(scale.domain).toEqual([2, 2.25, 9, 11]);
  expect(folds).toEqual([{ from_h: 2.25, to_h: 9 }]);
  const [start, end, nextStart, nextEnd] = scale.range;
  expect([start, Math.round(nextEnd)]).toEqual([100, 644]);
  for (const perPixel of [0.25 / (end - start), 2 / (nextEnd - nextStart)]) expect(perPixel).toBeCloseTo(pixelH, 6);
});
