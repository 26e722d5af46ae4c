import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import * as other from "../../fixtures/builders/others.js";
import { machine } from "../support/machine.js";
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

describe("Gemini's history, appended again message by message", () => {
  const { geminiMessage: message } = other;
  const prompt = (seconds, text) => message(seconds, "user", [{ text }]);
  const reply = (seconds, more) => message(seconds, "gemini", "Done.", { model: "m", ...more });
  const copy = (seconds, part) => message(seconds, "gemini", [part]);
  const summary = (seconds) => [prompt(seconds, "<state_snapshot>So far"), copy(seconds, { text: "Got it." })];
  const REMOVAL = { $patch: { removeIds: ["old"] } };

  /** The turns, which must be the same whether the file is read at once or as each line is written. */
  async function turnsOf(...records) {
    const path = ".gemini/tmp/api/chats/a.jsonl";
    const whole = await withFile(path, linesOf(other.GEMINI_HEADER, ...records)).turns();
    const growing = withFile(path, "");
    for (const index of records.keys()) {
      growing.write(path, linesOf(other.GEMINI_HEADER, ...records.slice(0, index + 1)));
      await growing.text("import");
    }
    expect(await growing.turns()).toEqual(whole);
    return whole;
  }

  test("adds no turn, and does not hide the prompt that follows at once", async () => {
    const kept = [prompt(900, "fix it"), copy(900, { text: "Done." })];
    const turns = await turnsOf(
      prompt(0, "fix it"),
      reply(60),
      ...summary(900),
      ...kept,
      REMOVAL,
      prompt(900, "on"),
      reply(910),
    );
    expect(turns).toEqual(["prompt done 60", "prompt done 10"]);
  });

  test("does not cut the turn that it falls in", async () => {
    const toolCalls = [{ id: "c", name: "read_file", status: "success" }];
    const kept = [prompt(40, "fix it"), copy(40, { functionCall: {} })];
    const turns = await turnsOf(
      prompt(0, "fix it"),
      reply(5, { toolCalls }),
      ...summary(40),
      ...kept,
      REMOVAL,
      reply(70),
    );
    expect(turns).toEqual(["prompt done 70"]);
  });

  test("is known without a summary too", async () => {
    const copies = [
      prompt(900, "fix it"),
      copy(900, { text: "Done." }),
      prompt(900, "more"),
      copy(900, { text: "Ok." }),
    ];
    expect(await turnsOf(prompt(0, "fix it"), reply(60), ...copies, REMOVAL)).toEqual(["prompt done 60"]);
  });

  test("is not what closes a dead turn, which adds no time", async () => {
    const toolCalls = [{ id: "c", name: "read_file", status: "scheduled" }];
    const closing = copy(900, { text: "[The previous response was interrupted before it completed.]" });
    const turns = await turnsOf(prompt(0, "fix it"), reply(5, { toolCalls }), closing, prompt(900, "on"), reply(910));
    expect(turns).toEqual(["prompt unfinished 5", "prompt done 10"]);
  });
});

test("in Gemini, an attachment beside the client's own text opens a turn, and a `!` command does not", async () => {
  const records = [
    other.geminiMessage(0, "user", [{ text: "<hook_context>Be brief" }, { inlineData: {} }]),
    other.geminiMessage(8, "gemini", "A chart.", { model: "m" }),
    other.geminiMessage(50, "user", [{ text: "I ran the following shell command: ls" }]),
  ];
  const home = withFile(".gemini/tmp/api/chats/a.jsonl", linesOf(other.GEMINI_HEADER, ...records));
  expect(await home.turns()).toEqual(["prompt done 8"]);
  expect((await home.at("2026-03-09T10:01Z").json("watch --once")).chats).toMatchObject([{ state: "ready" }]);
});

test("setup writes no settings for Gemini CLI into a folder that holds only Antigravity", async () => {
  const home = machine();
  home.write(".claude/settings.json", "{}");
  home.write(".gemini/antigravity/settings.pb", "");
  await home.text("setup --yes");
  expect(readdirSync(home.path(".gemini"))).toEqual(["antigravity"]);
});
