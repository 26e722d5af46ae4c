import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { machine } from "./machine.js";

const SETTINGS = ".claude/settings.json";
const read = (home, path) => readFileSync(home.path(path), "utf8");

/** Every file that is not nem's own, with its text. */
function snapshot(home) {
  const paths = readdirSync(home.home, { recursive: true }).filter((path) => !/^nem\b/.test(path));
  return Object.fromEntries(paths.map((path) => [path, lstatSync(home.path(path)).isFile() && read(home, path)]));
}

function withAgents(settings) {
  const home = machine();
  home.write(settings === undefined ? ".claude/history.jsonl" : SETTINGS, settings ?? "");
  home.write(".codex/config.toml", '# mine\nmodel = "gpt"\n');
  return home;
}

test("setup installs hooks, the status line, the server and the skill for each agent", async () => {
  const home = withAgents();
  expect(await home.text("setup --yes")).toContain("Codex skips new hooks until you trust them");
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

test.each([
  ["no file", undefined],
  ["an empty object", "{}"],
  ["one line", '{"model":"opus","hooks":{}}'],
  ["tabs, CRLF and a byte order mark", '\ufeff{\r\n\t"env": {\r\n\t\t"A": "1"\r\n\t}\r\n}\r\n'],
  ["comments", '{\n    // mine\n    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\n}\n'],
  ["a status line", `{\n  "statusLine": { "type": "command", "command": "echo 'it'\\"'\\"'s' $HOME" }\n}`],
  ["another ceiling", '{"env": {"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "5000"}}\n'],
])("with %s, twice is the same as once, and --undo gives back every byte", async (_, settings) => {
  const home = withAgents(settings);
  const before = snapshot(home);
  await home.text("setup --yes --wait-ceiling 0");
  const once = snapshot(home);
  expect(once[SETTINGS]).toMatch(/"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": ?"0"/);
  expect(await home.text("setup --yes --wait-ceiling 0")).toContain("Nothing to change.");
  expect(snapshot(home)).toEqual(once);
  await home.text("setup --undo --yes");
  expect(snapshot(home)).toEqual(before);
});

test("a ceiling that looks like seconds or minutes needs its unit", async () => {
  const home = withAgents("{}");
  expect(await home.run("setup --yes --wait-ceiling 3600")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("unit"),
  });
  for (const hour of ["1h", "3600000"])
    expect(await home.text(`setup --dry-run --no-live --wait-ceiling ${hour}`)).toContain('"3600000"');
});

test("an existing status line still runs, and the old settings are backed up", async () => {
  const settings = JSON.stringify({ statusLine: { type: "command", command: `echo "it's $((6 * 7))"` } });
  const home = withAgents(settings);
  await home.text("setup --yes");
  const { command } = JSON.parse(read(home, SETTINGS)).statusLine;
  const { stdout } = spawnSync(command, { shell: true, env: home.env, input: '{"session_id":"s"}', encoding: "utf8" });
  expect(stdout).toBe("it's 42 · ready\n");
  const backup = readdirSync(home.path("nem/backups"), { recursive: true }).find((path) => /settings/.test(path));
  expect(read(home, join("nem/backups", backup))).toBe(settings);
});

test("--undo keeps what the user has added since", async () => {
  const home = withAgents();
  await home.text("setup --yes");
  const settings = JSON.parse(read(home, SETTINGS));
  settings.hooks.Stop[0].hooks.push({ command: "say done" });
  home.write(SETTINGS, JSON.stringify({ ...settings, model: "opus" }));
  await home.text("setup --undo --yes");
  expect(JSON.parse(read(home, SETTINGS))).toEqual({
    hooks: { Stop: [{ hooks: [{ command: "say done" }] }] },
    model: "opus",
  });
});

test("settings that cannot be parsed are named and left untouched", async () => {
  const home = withAgents('{\n"model": opus}');
  const { status, stderr } = await home.run("setup --yes");
  expect([status, read(home, SETTINGS)]).toEqual([1, '{\n"model": opus}']);
  expect(stderr).toMatch(/settings\.json was left untouched: it is not valid JSON .*line 2/);
});

test("nothing changes on a dry run, a no, or with nobody to answer", async () => {
  const home = withAgents();
  expect(await home.text("setup --dry-run")).toContain("+");
  expect((await home.run("setup", { input: "n\n" })).status).toBe(0);
  expect((await home.run("setup")).stderr).toContain("Add --yes");
  expect(existsSync(home.path(SETTINGS))).toBe(false);
});

test("settings that are a link into dotfiles stay a link", async () => {
  const home = withAgents();
  symlinkSync(home.write("dotfiles/claude.json", "{}"), home.path(SETTINGS));
  await home.text("setup", { input: "y\n" });
  expect(lstatSync(home.path(SETTINGS)).isSymbolicLink()).toBe(true);
  expect(read(home, "dotfiles/claude.json")).toContain("statusline");
});
