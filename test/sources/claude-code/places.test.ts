import { expect, test } from "vitest";
import { claude, machine } from "../../support/machine.js";

test("a Cowork task is found once, with its title and the folder that was chosen for it", async () => {
  const home = machine();
  const task = "Library/Application Support/Claude/local-agent-mode-sessions/me/org/local_1";
  const chat = claude("task", { cwd: "/sessions/calm-fox" }).turn(0, 5);
  home.write(`${task}/${chat.path}`, chat.text);
  home.write(`${task}/audit.jsonl`, claude("repeat").turn(0, 5).text);
  home.write(`${task}.json`, JSON.stringify({ title: "Sort receipts", userSelectedFolders: ["/docs/tax"] }));
  expect(await home.csv("chats")).toMatchObject([{ chat: "task", project: "tax", title: "Sort receipts" }]);
});
