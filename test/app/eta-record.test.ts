import { expect, test } from "vitest";
import { readRecord, writeRecord } from "../../src/app/eta-record.js";
import { machine } from "../support/machine.js";

const RECORD = { version: 1, state: "working", phase: "review", written_at: "2026-03-09T14:00:00.000Z" } as const;
const CITED = { scope: "project", project: "api", count: 30, p10_s: 60, p50_s: 90, p90_s: 300, held: 0.8 } as const;
const WINDOW = { min_s: 60, max_s: 300, basis: "calibrated", cited: CITED } as const;

async function read(changes: object) {
  const home = await machine();
  return readRecord(await home.write("eta.json", JSON.stringify({ ...RECORD, ...changes })));
}

test("a record is read as it was written", async () => {
  const path = await (await machine()).path("eta.json");
  const record = { ...RECORD, phase: null, window: WINDOW, by: "hook" } as const;
  writeRecord(path, record);
  expect(readRecord(path)).toEqual(record);
});

test("what is unknown or not needed is left out, and a time is given in UTC", async () => {
  expect(await read({ written_at: "2026-03-09T15:00+01:00", window: null, by: "me", more: 1 })).toEqual(RECORD);
  const cited = { ...CITED, project: 7, held: "most", p10_s: "x", p90_s: 1 };
  expect(await read({ window: { ...WINDOW, cited } })).toEqual({
    ...RECORD,
    window: { ...WINDOW, cited: { ...CITED, project: undefined, held: undefined } },
  });
});

test.each([
  [{ version: 2, state: "new" }, "a newer nem wrote it"],
  [{ version: undefined }, "it has no format version"],
  [{ state: "asleep", phase: "x" }, "its state is not known"],
  [{ phase: undefined }, "its phase is not known"],
  [{ written_at: "1970-01-01" }, "it has no valid time"],
  [{ written_at: undefined }, "it has no valid time"],
  [{ window: "soon" }, "its window is not valid"],
  [{ window: { min_s: 2, max_s: 1, basis: "declared" } }, "its window is not valid"],
  [{ window: { min_s: -1, max_s: 1, basis: "declared" } }, "its window is not valid"],
  [{ window: { ...WINDOW, basis: "guessed" } }, "its window is not valid"],
  [{ window: { ...WINDOW, cited: undefined } }, "its window is not valid"],
])("%j is malformed: %s", async (changes, reason) => {
  expect(await read(changes)).toEqual({ cause: expect.stringMatching(`^malformed record .*eta.json: ${reason}$`) });
});
