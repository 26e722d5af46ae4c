/** The hooks of agents other than Claude Code and Codex. `npm run test:agents` tries them in the agents themselves. */

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { read } from "../../support/agent-settings.js";
import { second, states } from "../../support/board.js";
import { machine, PROGRAM } from "../../support/machine.js";

const FILES = {
  "gemini-cli": [".gemini", "settings.json"],
  "qwen-code": [".qwen", "settings.json"],
  "copilot-cli": [".copilot", "hooks/nem.json"],
  opencode: [".config/opencode", "plugins/nem.js"],
  pi: [".pi/agent", "extensions/nem.ts"],
};

function withAgent(source) {
  const home = machine();
  const [folder, file] = FILES[source];
  mkdirSync(home.path(folder), { recursive: true });
  return { home, folder, path: `${folder}/${file}` };
}

describe.each(Object.keys(FILES))("setup for %s", (source) => {
  test("shows its change first, makes it once, and takes it back whole", async () => {
    const { home, folder, path } = withAgent(source);
    const isInstalled = async () => (await home.json("doctor")).hooks.find((one) => one.source === source).installed;
    expect(await home.text("setup --dry-run")).toMatch(new RegExp(`${path}[^]*\\n\\+.*--source`));
    expect([existsSync(home.path(path)), await isInstalled()]).toEqual([false, false]);
    await home.text("setup --yes");
    expect(await home.text("setup --yes")).toContain("Nothing to change.");
    expect(await isInstalled()).toBe(true);
    await home.text("setup --undo --yes");
    expect(readdirSync(home.path(folder))).toEqual([]);
  });

  test("keeps what the user has there", async () => {
    const { home, path } = withAgent(source);
    const own = '{\n\t"hooks": {"Stop": []},\n\t"theme": "dark"\n}\n';
    home.write(path, own);
    const { status, stderr } = await home.run("setup --yes");
    if (path.endsWith("settings.json")) expect([status, JSON.parse(read(home, path)).theme]).toEqual([0, "dark"]);
    else expect(stderr).toContain("another file of the same name");
    await home.run("setup --undo --yes");
    expect(read(home, path)).toBe(own);
  });
});

test.each(["gemini-cli", "qwen-code", "copilot-cli"])("once nem is gone, a hook of %s says nothing", async (source) => {
  const { home, path } = withAgent(source);
  await home.text("setup --yes");
  const commands = [...read(home, path).matchAll(/"(?:command|bash)": (".*")/g)].map(([, json]) => JSON.parse(json));
  expect(commands.length).toBeGreaterThan(2);
  for (const command of new Set(commands)) {
    const gone = command.replace(dirname(PROGRAM), home.path("gone"));
    expect(gone).not.toBe(command);
    const run = spawnSync("sh", ["-c", gone], { env: home.env, input: "{}", encoding: "utf8" });
    expect(run).toMatchObject({ status: 0, stdout: "", stderr: "" });
  }
});

async function tell(home, seconds, payload, flags = "") {
  const run = await home.at(second(seconds)).run(`hook ${flags}`, { input: JSON.stringify(payload) });
  expect(run).toEqual({ status: 0, stdout: "", stderr: "" });
}

const PROMPT = { session_id: "a", hook_event_name: "UserPromptSubmit", cwd: "/code/api", prompt: "go" };
const STAMPED = { ...PROMPT, timestamp: "2026-03-09T10:00:00Z" };

test.each([
  ["claude-code", { ...PROMPT, transcript_path: "/h/.claude/projects/api/a.jsonl" }],
  ["qwen-code", { ...STAMPED, transcript_path: "/h/.qwen/projects/api/chats/a.jsonl" }],
  ["gemini-cli", { ...STAMPED, hook_event_name: "BeforeAgent", transcript_path: "/h/chats/session-1.jsonl" }],
  ["cursor", { conversation_id: "a", hook_event_name: "beforeSubmitPrompt", cursor_version: "2.4", prompt: "go" }],
  ["vscode-copilot", { ...STAMPED, transcript_path: "/h/0f/GitHub.copilot-chat/transcripts/a.jsonl" }],
])("a payload of %s is known without a flag", async (source, payload) => {
  const home = machine();
  await tell(home, 0, payload);
  expect((await home.at(second(5)).json("watch --once")).chats).toMatchObject([
    { chat: "a", source, state: "working" },
  ]);
});

test("an agent that says when it goes on is working again at once, and not only when the call returns", async () => {
  const home = machine();
  const steps = { UserPromptSubmit: "working", PermissionRequest: "needs-input", PreToolUse: "working", Stop: "ready" };
  for (const [index, [hook_event_name, state]] of Object.entries(steps).entries()) {
    await tell(home, index * 10, { ...PROMPT, hook_event_name, tool_name: "run_shell_command" }, "--source qwen-code");
    expect(await states(home, index * 10 + 1)).toEqual([`a ${state}`]);
  }
});

describe.each([
  ["gemini-cli", '"hooksConfig": {"enabled": false}'],
  ["qwen-code", '"disableAllHooks": true'],
])("settings with which %s would run no hook", (source, offSwitch) => {
  test("a switch is named by setup and by doctor", async () => {
    const { home, path } = withAgent(source);
    home.write(path, `{\n  // mine\n  ${offSwitch}\n}\n`);
    for (const command of ["setup --yes", "doctor"]) {
      const { stdout, stderr } = await home.run(command);
      expect(stdout + stderr).toMatch(/runs\s+no\s+hooks/);
    }
  });

  test("a trailing comma is refused, and the file is left alone", async () => {
    const { home, path } = withAgent(source);
    home.write(path, '{"theme": "dark",}');
    expect((await home.run("setup --yes")).stderr).toContain("a trailing comma on line 1");
    expect(read(home, path)).toBe('{"theme": "dark",}');
  });
});
