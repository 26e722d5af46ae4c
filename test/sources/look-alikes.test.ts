import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import * as logs from "../../fixtures/builders/scripted/logs.js";
import { CHAT, STEPS } from "../../fixtures/builders/scripted/script.js";
import { machine } from "../support/machine.js";
import { machineWith, saveAll } from "../support/saved-files.js";

const PLAIN = STEPS.slice(0, 4);
const inVsCode = logs.copilotEvents(PLAIN, { vscodeVersion: "1.110" });
const sourcesOf = async (home) => (await home.csv("chats")).map(({ source }) => source);

describe.each([
  ["qwen-code", logs.qwenCode(PLAIN)[0].lines, "claude-code", logs.claudeCode(PLAIN)[0].lines],
  ["vscode-copilot", inVsCode, "copilot-cli", logs.copilotEvents(PLAIN)],
  ["openclaw", logs.openclawFile(PLAIN)[0].lines, "pi", logs.piEntries(PLAIN)],
])("%s", (name, lines, imitated, imitatedLines) => {
  test(`is told from ${imitated} in any folder`, async () => {
    const home = machineWith([{ path: "saved/chat.jsonl", lines }]);
    await home.text("import saved");
    expect(await sourcesOf(home)).toEqual([name]);
    expect(await home.turns()).toEqual(["prompt done 20"]);
  });

  test(`takes over a chat that an older reader filed under ${imitated}`, async () => {
    const home = machineWith([{ path: "saved/chat.jsonl", lines: imitatedLines }]);
    await home.text("import saved");
    expect(await sourcesOf(home)).toEqual([imitated]);
    const store = new Database(home.store);
    store.exec("update files set reader = '1'; update segments set reader = 1");
    store.close();
    saveAll(home, [{ path: "saved/chat.jsonl", lines }]);
    expect(await sourcesOf(home)).toEqual([name]);
    expect(await home.turns()).toEqual(["prompt done 20"]);
  });
});

test("OpenClaw is known by its folder, when no entry gives it away", async () => {
  const home = machineWith([{ path: ".openclaw/agents/main/sessions/a.jsonl", lines: logs.piEntries(PLAIN) }]);
  expect(await sourcesOf(home)).toEqual(["openclaw"]);
});

test("a chat that VS Code keeps in two places counts once, whichever comes first", async () => {
  const spare = [
    { path: `.config/Code/User/workspaceStorage/0f/GitHub.copilot-chat/transcripts/${CHAT}.jsonl`, lines: inVsCode },
  ];
  for (const [first, second] of [
    [spare, logs.vscodeCopilot(PLAIN)],
    [logs.vscodeCopilot(PLAIN), spare],
  ]) {
    const home = machineWith(first);
    expect(await home.turns()).toEqual(["prompt done 20"]);
    expect(await saveAll(home, second).turns()).toEqual(["prompt done 20"]);
    expect(await sourcesOf(home)).toEqual(["vscode-copilot"]);
  }
});

test.each([
  ["Cursor CLI", ".cursor/projects/api/agent-transcripts/a.jsonl", { role: "user", message: { content: [] } }],
  ["Mistral Vibe", ".vibe/logs/session/1/messages.jsonl", { role: "user", content: "hi", injected: false }],
])("%s has no times, and doctor and import say so", async (agent, path, line) => {
  const home = machineWith([{ path, lines: [line] }]);
  expect((await home.json("doctor")).uncounted).toEqual([{ agent, files: 1, why: expect.any(String) }]);
  expect(await home.text("doctor")).toContain(agent);
  expect((await home.run(["import", path])).stderr).toContain(`${agent} is not counted, because`);
  expect((await machine().json("doctor")).uncounted).toEqual([]);
});
