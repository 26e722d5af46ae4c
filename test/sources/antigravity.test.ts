import { expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import { antigravityRecords } from "../../fixtures/builders/others.js";
import { expectToBeFound, withFile } from "../support/other-agents.js";

test("Antigravity is found at its default place", async () => {
  const path = ".gemini/antigravity/brain/a/.system_generated/logs/transcript.jsonl";
  // The length of a lone reply is not recorded, so it is unknown and not zero.
  await expectToBeFound("antigravity", path, linesOf(...antigravityRecords()), ["prompt done 20", "prompt done "]);
});

const pathOf = (chat) => `.gemini/antigravity/brain/${chat}/.system_generated/logs/transcript.jsonl`;

test("the time before a call begins is the model's, also if the file is read in between", async () => {
  const records = antigravityRecords().slice(0, 4);
  const home = withFile(pathOf("a"), linesOf(...records.slice(0, 2))).at("2026-03-09T10:00:05Z");
  expect((await home.json("watch --once")).chats).toMatchObject([{ state: "working" }]);
  expect((await home.json("doctor")).problems).toEqual([]);
  home.write(pathOf("a"), linesOf(...records));
  const { total } = await home.at("2026-03-09T11:00Z").json("profile");
  expect(total).toMatchObject({ agent_s: 20, model_s: 11, tools_s: 9 });
});

test("a subagent belongs to the chat that started it", async () => {
  const child = "0b5e7a10-4c1d-4e2f-8a3b-5c6d7e8f9a0b";
  const [prompt, call, result, reply] = antigravityRecords();
  const content = `${result.content}Created the following subagents:\n{"conversationId": "${child}"}`;
  const home = withFile(pathOf("a"), linesOf(prompt, call, { ...result, type: "INVOKE_SUBAGENT", content }, reply));
  home.write(pathOf(child), linesOf({ ...prompt, content: "a task", created_at: result.created_at }, reply));
  expect(await home.csv("chats")).toMatchObject([{ chat: "a", turns: "1" }]);
});
