import { expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import * as other from "../../fixtures/builders/others.js";
import { BOTH, expectToBeFound, pretty, withFile } from "../support/other-agents.js";

test.each([
  ["session-a.jsonl", linesOf(...other.geminiRecords())],
  ["session-a.json", pretty({ ...other.GEMINI_HEADER, messages: other.geminiMessages() })],
])("Gemini's %s is found at its default place", async (name, text) => {
  await expectToBeFound("gemini-cli", `.gemini/tmp/api/chats/${name}`, text);
});

test("Gemini's compaction restamps the history, which is not counted again", async () => {
  const copies = other
    .geminiMessages()
    .map((message) => ({ ...message, id: `new ${message.id}`, timestamp: "2026-03-09T11:00:00Z" }));
  const home = withFile(
    ".gemini/tmp/api/chats/a.jsonl",
    linesOf(...other.geminiRecords(), { $set: { messages: copies } }),
  );
  expect(await home.turns()).toEqual(BOTH);
});
