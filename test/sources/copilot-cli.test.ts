import { describe, expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import * as other from "../../fixtures/builders/others.js";
import { expectToBeFound, withFile } from "../support/other-agents.js";

describe("Copilot", () => {
  const path = ".copilot/session-state/a/events.jsonl";
  const record = other.copilotRecord;

  test("is found at its default place", async () => {
    await expectToBeFound("copilot-cli", path, linesOf(...other.copilotRecords()));
  });

  test("a permission prompt needs input, and then becomes blocked_s", async () => {
    const home = withFile(path, linesOf(...other.copilotRecords().slice(0, 5))).at("2026-03-09T10:00:08Z");
    expect((await home.json("watch --once")).chats).toMatchObject([{ state: "needs-input" }]);
    home.write(path, linesOf(...other.copilotRecords().slice(0, 6)));
    expect((await home.json("watch --once")).chats).toMatchObject([{ state: "working" }]);
    expect(await home.csv("turns")).toMatchObject([{ blocked_s: "4" }]);
  });

  test("a question ends a turn, and a background subagent holds the next open", async () => {
    const records = [
      ...other.copilotRecords().slice(0, 2),
      record(3, "tool.execution_start", { toolCallId: "q", toolName: "ask_user" }),
      record(30, "tool.execution_complete", { toolCallId: "q" }),
      record(31, "tool.execution_start", {
        toolCallId: "t",
        toolName: "task",
        arguments: { mode: "background", name: "n" },
      }),
      record(31, "subagent.started", { toolCallId: "t" }, "t"),
      record(31, "tool.execution_complete", { toolCallId: "t" }),
      record(33, "assistant.message", { content: "Waiting." }),
      record(40, "user.message", { content: "your task" }, "t"),
      record(90, "subagent.completed", { toolCallId: "t" }, "t"),
      record(91, "system.notification", { kind: { agentId: "n" } }),
      record(95, "assistant.message", { content: "Done." }),
    ];
    expect(await withFile(path, linesOf(...records)).turns()).toEqual(["prompt asked 3", "answer done 65"]);
  });

  test.each(["name: Ann's fix: one", "summary: 'Ann''s fix: one'", "name: >-\n  Ann's fix:\n  one"])(
    "a title is read from the file beside the transcript: %j",
    async (yaml) => {
      const home = withFile(".copilot/session-state/1/events.jsonl", linesOf(...other.copilotRecords()));
      home.write(".copilot/session-state/1/workspace.yaml", `id: 1\n${yaml}\ncwd: /code/api\n`);
      expect(await home.csv("chats")).toMatchObject([{ title: "Ann's fix: one" }]);
    },
  );
});
