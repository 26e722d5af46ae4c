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

const skimmedBytes = (bytes) => {
  const line = Buffer.concat([Buffer.from('{"timestamp":"'), bytes, Buffer.from('"}')]);
  return skim(line, 0, line.length, PROJECTION);
};

test("a string is decoded as the plain parser decodes it, however its characters are spelled", () => {
  const hexEscape = fc.integer({ min: 0, max: 0xffff }).map((unit) => unit.toString(16).padStart(4, "0"));
  const piece = fc.oneof(
    fc.string({ unit: "binary", maxLength: 3 }).map((text) => JSON.stringify(text).slice(1, -1)),
    hexEscape.map((digits) => `\\u${digits}`),
    hexEscape.map((digits) => `\\u${digits.toUpperCase()}`),
    fc.constantFrom("\\/", "\\b", "\\f", "\\r", "\\t", "fifteen letters", "\u07ff\u0800\uffff\u{10000}\u{10ffff}"),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const written = pieces.join("");
      expect(skimmedBytes(Buffer.from(written))).toEqual({ timestamp: JSON.parse(`"${written}"`) });
    }),
    { numRuns: 2000 },
  );
});

test.each([
  ["an unknown escape", Buffer.from("a\\qb")],
  ["a short hexadecimal escape", Buffer.from("\\u12")],
  ["a raw tab", Buffer.from("a\tb")],
  ["Latin-1", Buffer.from("café au lait", "latin1")],
  ["a character that is cut short", Buffer.from("e6bc", "hex")],
  ["a character spelled with too many bytes", Buffer.from("e08080", "hex")],
  ["half of a surrogate pair", Buffer.from("eda0bd", "hex")],
  ["a number past the last character", Buffer.from("f4908080", "hex")],
])("a string with %s is left to the plain parser", (_, bytes) => {
  expect(skimmedBytes(bytes)).toBeUndefined();
});
