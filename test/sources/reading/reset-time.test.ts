import { expect, test } from "vitest";
import { parseResetTime } from "../../../src/sources/reading/reset-time.js";

const NOW_MS = Date.parse("2026-12-30T22:00:20Z");

test.each([
  ["resets 11:30pm (UTC)", undefined, "2026-12-30T23:30Z"],
  ["resets 2am (Europe/Madrid)", undefined, "2026-12-31T01:00Z"],
  ["resets 10pm (UTC)", undefined, "2026-12-30T22:00Z"],
  ["resets Jan 2, 9am (Asia/Tokyo)", undefined, "2027-01-02T00:00Z"],
  ["or try again at Jan 5th, 2027 3:15 PM.", "America/New_York", "2027-01-05T20:15Z"],
  ["Try again in 2 hours 5 minutes.", undefined, "2026-12-31T00:05:20Z"],
])("%s", (message, zone, expected) => {
  expect(parseResetTime(message, NOW_MS, zone)).toBe(Date.parse(expected));
});

test.each(["try again at 3:15 PM", "resets 2pm (Nowhere/Land)", "try again later"])("%s gives no time", (message) => {
  expect(parseResetTime(message, NOW_MS)).toBeUndefined();
});
