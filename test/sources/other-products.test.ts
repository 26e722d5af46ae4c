import { describe, expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import { copilotRecords } from "../../fixtures/builders/others.js";
import { claude, codex, machine } from "../support/machine.js";
import { withFile } from "../support/other-agents.js";

test("a Cowork task is found once, with its title and the folder that was chosen for it", async () => {
  const [home, task] = [machine(), "Library/Application Support/Claude/local-agent-mode-sessions/me/org/local_1"];
  const chat = claude("task", { cwd: "/sessions/calm-fox" }).turn(0, 5);
  home.write(`${task}/${chat.path}`, chat.text);
  home.write(`${task}/audit.jsonl`, claude("repeat").turn(0, 5).text);
  home.write(`${task}.json`, JSON.stringify({ title: "Sort receipts", userSelectedFolders: ["/docs/tax"] }));
  expect(await home.csv("chats")).toMatchObject([{ chat: "task", project: "tax", title: "Sort receipts" }]);
});

describe("a title that is kept beside the transcript is read", () => {
  test("for Codex, where the last one counts", async () => {
    const home = withFile(".codex/sessions/rollout-2026-03-09T10-00-00-t1.jsonl", codex("t1").prompt(0).reply(5).text);
    home.write(
      ".codex/session_index.jsonl",
      linesOf({ id: "t1", thread_name: "Old" }, { id: "t1", thread_name: "New" }),
    );
    expect(await home.csv("chats")).toMatchObject([{ title: "New" }]);
  });

  test.each(["name: Ann's fix: one", "summary: 'Ann''s fix: one'", "name: >-\n  Ann's fix:\n  one"])(
    "for Copilot: %j",
    async (yaml) => {
      const home = withFile(".copilot/session-state/1/events.jsonl", linesOf(...copilotRecords()));
      home.write(".copilot/session-state/1/workspace.yaml", `id: 1\n${yaml}\ncwd: /code/api\n`);
      expect(await home.csv("chats")).toMatchObject([{ title: "Ann's fix: one" }]);
    },
  );
});
