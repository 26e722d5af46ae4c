import { expect, test } from "vitest";
import { BUILDERS } from "../../fixtures/builders/scripted/index.js";
import { STEPS } from "../../fixtures/builders/scripted/script.js";
import { claude, codex, machine } from "../support/machine.js";
import { machineWith } from "../support/saved-files.js";

/** What the agent would write in `usual`, written in `moved`. */
const movedFiles = (source, usual, moved) =>
  BUILDERS[source][0](STEPS).map((file) => ({ ...file, path: `${moved}/${file.path.slice(usual.length)}` }));

test.each([
  ["cline", "CLINE_DIR", ".cline"],
  ["copilot-cli", "COPILOT_HOME", ".copilot"],
  ["cursor", "XDG_CONFIG_HOME", ".config"],
  ["droid", "FACTORY_HOME_OVERRIDE", ""],
  ["gemini-cli", "GEMINI_CLI_HOME", ""],
  ["goose", "XDG_DATA_HOME", ".local/share"],
  ["hermes", "HERMES_HOME", ".hermes"],
  ["kimi-code", "KIMI_CODE_HOME", ".kimi-code"],
  ["kiro-cli", "KIRO_HOME", ".kiro"],
  ["openclaw", "OPENCLAW_STATE_DIR", ".openclaw"],
  ["pi", "PI_CODING_AGENT_DIR", ".pi/agent"],
  ["qwen-code", "QWEN_HOME", ".qwen"],
  ["vscode-copilot", "APPDATA", ".config"],
])("%s is moved by %s", async (source, variable, usual) => {
  const home = machineWith(movedFiles(source, usual, "moved"));
  expect(await home.csv("chats")).toEqual([]);
  await home.text("import", { [variable]: home.path("moved") });
  expect(await home.csv("chats")).toMatchObject([{ source }]);
});

test.each(["cursor", "vscode-copilot", "roo"])("%s is found in the folders of macOS and Windows", async (source) => {
  for (const folder of ["Library/Application Support", "AppData/Roaming"])
    expect(await machineWith(movedFiles(source, ".config", folder)).csv("chats")).toMatchObject([{ source }]);
});

test("the homes that Xcode gives to Claude Code and Codex are found", async () => {
  const home = machine();
  const xcode = "Library/Developer/Xcode/CodingAssistant";
  const claudeChat = claude().turn(0, 60);
  const codexChat = codex().prompt(100).reply(30);
  home.write(claudeChat.path.replace(".claude", `${xcode}/ClaudeAgentConfig`), claudeChat.text);
  home.write(codexChat.path.replace(".codex", `${xcode}/codex`), codexChat.text);
  expect((await home.turns()).sort()).toEqual(["prompt done 30", "prompt done 60"]);
});
