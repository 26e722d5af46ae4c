import { spawnSync } from "node:child_process";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { read, SETTINGS, withAgents } from "../support/agent-settings.js";

test("setup installs hooks, the status line, the server and the skill for each agent", async () => {
  const home = withAgents();
  expect(await home.spawn("setup --yes")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Codex skips new hooks until you trust them"),
  });
  const { hooks, statusLine } = JSON.parse(read(home, SETTINGS));
  expect(statusLine.command).toMatch(/nem\.cjs statusline$/);
  expect(JSON.parse(read(home, ".claude.json")).mcpServers.nem.args[1]).toBe("mcp");
  expect(parse(read(home, ".codex/config.toml"))).toMatchObject({ model: "gpt", mcp_servers: { nem: {} } });
  expect(Object.keys(JSON.parse(read(home, ".codex/hooks.json")).hooks)).toContain("Interrupt");
  expect(read(home, ".claude/skills/nem/SKILL.md")).toContain("nem_estimate");

  const input = JSON.stringify({ session_id: "s", hook_event_name: "PermissionRequest" });
  spawnSync(hooks.PermissionRequest[0].hooks[0].command, { shell: true, env: home.env, input });
  expect((await home.json("watch --once")).chats).toMatchObject([{ chat: "s", state: "needs-input" }]);
});

test("an existing status line still runs", async () => {
  const settings = JSON.stringify({ statusLine: { type: "command", command: `echo "it's $((6 * 7))"` } });
  const home = withAgents(settings);
  expect((await home.spawn("setup --yes")).status).toBe(0);
  const { command } = JSON.parse(read(home, SETTINGS)).statusLine;
  const { stdout } = spawnSync(command, { shell: true, env: home.env, input: '{"session_id":"s"}', encoding: "utf8" });
  expect(stdout).toBe("it's 42 · ready\n");
});
