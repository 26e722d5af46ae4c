import fc from "fast-check";
import { expect, test } from "vitest";
import { UNKNOWN_TIME } from "../../src/core/events.js";
import { time } from "../../src/core/fields.js";

test("a timestamp gives the time that Date.parse gives, even with a field out of range", () => {
  const digits = (max, length = 2) => fc.nat(max).map((number) => String(number).padStart(length, "0"));
  const timestamp = fc
    .tuple(fc.constantFrom(2024, 2026), digits(13), digits(32), digits(25), digits(61), digits(61), digits(999, 3))
    .map(
      ([year, month, day, hour, minute, second, ms]) => `${year}-${month}-${day}T${hour}:${minute}:${second}.${ms}Z`,
    );
  fc.assert(
    fc.property(timestamp, (written) => {
      expect(time(written)).toBe(Date.parse(written) || UNKNOWN_TIME);
    }),
    { numRuns: 2000 },
  );
});

test.each(["2026-03-01T10:00:00Z", "2026-03-01T12:00:00.000+02:00", "2026-03-01T10:00:00.000000Z"])(
  "%s is read too",
  (written) => {
    expect(time(written)).toBe(Date.UTC(2026, 2, 1, 10));
  },
);
