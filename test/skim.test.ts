import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../fixtures/random.js";
import { syntheticChat } from "../fixtures/synthetic.js";
import { RecordFilter } from "../src/platform/projection.js";
import { skim } from "../src/platform/skimmer.js";
import { SOURCES } from "../src/sources/index.js";
import { Reading } from "../src/sources/reading/reading.js";
import { claude, codex } from "./machine.js";
import { threadsOf } from "./reading.js";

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

test("no source reads a field that it has not asked for", () => {
  const random = new Random(3);
  const long = "word ".repeat(500);
  const transcripts = [
    ...Array.from({ length: 12 }, () => syntheticChat(random, { startMs: 1.77e12, turns: 4, bulky: true })),
    claude()
      .title("t")
      .prompt(0, long)
      .launchSubagent(1, "a")
      .launchShell(1, "b")
      .notification(1, "a")
      .call(1, "AskUserQuestion")
      .result(1, {}, long)
      .tool(1, "TodoWrite", { todos: [{ status: "completed" }, {}] })
      .interrupt(1)
      .prompt(1)
      .apiError(1)
      .exit(1, 2),
    codex("c", { paginated: true })
      .prompt(0, long)
      .call(1, "request_user_input")
      .result(1, long)
      .call(1, "exec_command", { cmd: "sleep 5" })
      .result(1, "Process running with session ID 4")
      .call(1, "write_stdin", { session_id: 4 })
      .result(1)
      .abort(1),
  ];
  for (const transcript of transcripts) {
    const plain = new Reading("transcript.jsonl");
    const source = SOURCES.find(({ claims }) => claims(transcript.records[0]));
    for (const line of transcript.text.trim().split("\n")) source.read(JSON.parse(line), plain);
    expect(threadsOf({ records: transcript.records })).toEqual(plain.threads());
  }
});
