import { expect, test } from "vitest";
import * as other from "../../../fixtures/builders/others.js";
import { parseReplyGuess } from "../../../src/core/turns/guesses.js";
import { claude, codex } from "../../support/machine.js";
import { eventsOf } from "../../support/reading.js";

test.each([
  ["ETA ~4m\nI will start.", 240],
  ["\n**ETA: ~1m30s**", 90],
  ["`eta 2 minutes`. Looking.", 120],
  ["ETA ~1h 30m", 5400],
  ["ETA 2-8m", 240],
  ["ETA ~30s–2m", 60],
  ["ETA ~4m so far", 240],
  ["⏱️ ETA about 4 minutes", 240],
  ["ETA <1m", 60],
  ["ETA ~4 months", undefined],
  ["ETA 14:30", undefined],
  ["ETA ~0s", undefined],
  ["The ETA ~4m is wrong", undefined],
  ["Done.\nETA ~4m", undefined],
])("%j is a guess of %s s", (reply, seconds) => {
  expect(parseReplyGuess(reply, "m").map(({ leftMs }) => leftMs / 1000)).toEqual(seconds ? [seconds] : []);
});

test.each([
  ["Claude Code", claude().prompt(0).say(1, "Done.").records],
  ["Codex", codex().prompt(0).say(1, "Done.").records],
  ["pi", other.piRecords()],
  ["Copilot CLI", other.copilotRecords()],
  ["Gemini CLI", other.geminiRecords()],
  ["OpenCode", [other.openCodeExport()]],
  ["Antigravity", other.antigravityRecords().map((step) => (step.tool_calls ? { content: "Done.", ...step } : step))],
])("%s's replies give their guess, and only its number", (_, records) => {
  const events = eventsOf({ records: JSON.parse(JSON.stringify(records).replace("Done.", "ETA ~4m")) });
  expect(events.filter(({ kind }) => kind === "guess")).toMatchObject([{ leftMs: 240_000 }]);
});
