import fc from "fast-check";
import { expect, test } from "vitest";
import { RecordFilter } from "../../../src/platform/reading/projection.js";
import { skim } from "../../../src/platform/reading/skimmer.js";

const PROJECTION = {
  timestamp: true,
  start: 3,
  message: { text: true, timestamp: true },
  type: new RecordFilter("unless", ["noise"]),
};
const skimmed = (line, projection = PROJECTION) => skim(Buffer.from(line), 0, Buffer.byteLength(line), projection);

/** What skimming should give, worked out from the plain parser's value. */
function picked(value, projection) {
  if (typeof projection === "number")
    return typeof value === "string" ? [...value].slice(0, projection).join("") : null;
  if (projection === true || projection instanceof RecordFilter || typeof value !== "object" || value === null)
    return value;
  if (Array.isArray(value)) return value.map((element) => picked(element, projection));
  return Object.fromEntries(
    Object.keys(projection).flatMap((key) => (key in value ? [[key, picked(value[key], projection[key])]] : [])),
  );
}

const awkward = fc
  .array(fc.constantFrom('"', "\\", "\n", "\0", "}", "]", "{", "é", "漢", "😀", '"timestamp":"x"', "plain words "), {
    maxLength: 30,
  })
  .map((parts) => parts.join(""));
const keys = fc.oneof(fc.constantFrom("timestamp", "start", "message", "text", "timestamps", "a"), awkward);
const { record } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    awkward,
    fc.integer(),
    fc.constantFrom(null, true, false, -1.5e-9),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("record"),
  ),
  record: fc.dictionary(keys, tie("value"), { maxKeys: 6, noNullPrototype: true }),
}));

test("skimming gives what the plain parser gives, of the projected fields", () => {
  fc.assert(
    fc.property(record, fc.boolean(), (value, isSpaced) => {
      const line = isSpaced ? JSON.stringify(value, null, "\t").replaceAll("\n", " ") : JSON.stringify(value);
      expect(skimmed(line)).toEqual(picked(value, PROJECTION));
    }),
    { numRuns: 3000 },
  );
});

test("a line that is cut short is never taken for a record", () => {
  fc.assert(
    fc.property(record, fc.nat(), (value, place) => {
      const line = JSON.stringify(value);
      expect(skimmed(line.slice(0, place % line.length))).toBeUndefined();
    }),
    { numRuns: 2000 },
  );
});

test("a filter goes by the record's own field, and not by one of that name inside it", () => {
  expect(skimmed('{"type":"noise","timestamp":1}')).toBeNull();
  expect(skimmed('{"data":{"type":"noise"},"type":"user"}')).toEqual({ type: "user" });
});

test("what is too deep or too long for the kernel is left to the plain parser", () => {
  expect(skimmed(`{"message":${"[".repeat(5000)}${"]".repeat(5000)}}`)).toBeUndefined();
  expect(skimmed(`{"message":[${Array(20_000).fill(1)}]}`)).toBeUndefined();
});
