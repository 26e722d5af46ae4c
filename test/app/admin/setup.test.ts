import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { read, SETTINGS, snapshot, withAgents } from "../../support/agent-settings.js";

test.each([
  ["no file", undefined],
  ["an empty object", "{}"],
  ["one line", '{"model":"opus","hooks":{}}'],
  ["tabs, CRLF and a byte order mark", '\ufeff{\r\n\t"env": {\r\n\t\t"A": "1"\r\n\t}\r\n}\r\n'],
  ["empty containers with space in them", '{\n  "permissions": { "allow": [ ] },\n  "hooks": {\n  }\n}\n'],
  ["a key that is there twice", '{"env": {"A": "1"}, "env": {"B": "2"}}'],
  ["a rule for one of nem's tools", '{"permissions": {"allow": ["mcp__nem__nem_estimate", "Bash(ls)"]}}'],
  ["a rule for all of nem's tools", '{"permissions": {"allow": ["mcp__nem"]}}'],
  ["hooks of the user's", '{\n    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\n}\n'],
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

test("a link that leads nowhere stops all of setup, unless the rest is asked for", async () => {
  const home = withAgents();
  symlinkSync(home.path("gone"), home.path(".claude/skills"));
  const before = snapshot(home);
  expect(await home.run("setup --yes --wait-ceiling 0")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/SKILL\.md was left untouched.*Nothing was changed.*--partial/s),
  });
  expect(snapshot(home)).toEqual(before);
  expect((await home.run("setup --yes --wait-ceiling 0 --partial")).status).toBe(1);
  expect(read(home, SETTINGS)).toContain("mcp__nem");
  await home.text("setup --undo --yes");
  expect(snapshot(home)).toEqual(before);
});

test("--undo takes back a ceiling whose replacement was noted and never written", async () => {
  const home = withAgents("{}");
  await home.text("setup --yes --no-live --wait-ceiling 0");
  const first = read(home, SETTINGS);
  await home.text("setup --yes --no-live --wait-ceiling 1h");
  home.write(SETTINGS, first);
  await home.text("setup --undo --yes");
  expect(read(home, SETTINGS)).toBe("{}");
});

test("the drafts of a killed setup are removed, and those of a running one are not", async () => {
  const home = withAgents();
  home.write(`${SETTINGS}.${process.ppid}.tmp`, "{");
  const before = snapshot(home);
  const { pid } = spawnSync(process.execPath, ["--version"]);
  for (const path of [SETTINGS, ".claude.json", ".codex/skills/nem/SKILL.md"]) home.write(`${path}.${pid}.tmp`, "{");
  await home.text("setup --undo --dry-run");
  expect(snapshot(home)).not.toEqual(before);
  await home.text("setup --undo --yes");
  expect(snapshot(home)).toEqual(before);
});

test("--undo finds the server of a Claude Code whose folder has gone", async () => {
  const home = withAgents();
  await home.text("setup --yes");
  rmSync(home.path(".claude"), { recursive: true });
  await home.text("setup --undo --yes");
  expect(existsSync(home.path(".claude.json"))).toBe(false);
});

test("setup sums up, and tells of the follower before it asks", async () => {
  const { stdout } = await withAgents("{}").run("setup", { input: "n\n" });
  expect(stdout).toContain("Claude Code: hooks, status line, permission for nem's tools, MCP server, skill\n");
  expect(stdout).toContain("  ~/.claude/settings.json\n");
  expect(stdout).toMatch(/background process.*\n {2}nem config background false\n\n$/s);
  expect(stdout.split("\n").length).toBeLessThan(30);
});

test("setup ends by offering notices, until a place is set", async () => {
  const home = withAgents();
  expect(await home.text("setup --yes")).toMatch(/notify_desktop true.*notify_url https:\/\/ntfy\.sh\/<.*>\n$/s);
  await home.text("config notify_desktop true");
  expect(await home.text("setup --yes")).toBe("Nothing to change.\n");
});

test("setup speaks of no follower and no notices where there will be none", async () => {
  const home = withAgents();
  expect(await home.text("setup --yes --no-live --wait-ceiling 0")).not.toContain("nem config");
  await home.text("config background false");
  expect(await home.text("setup --yes")).not.toContain("background");
  expect(await home.text("setup --yes --undo")).not.toContain("nem config");
});

test.each(["setup --remove", "setup --uninstall", "setup uninstall", "uninstall"])(
  "%s suggests --undo",
  async (line) => {
    expect(await withAgents().run(line)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("nem setup --undo"),
    });
  },
);

test("--no-tell-time takes out the setting however it is spelled", async () => {
  const home = withAgents();
  home.write("nem/config.json", '{"tellTime": true, "tz": "UTC"}');
  await home.text("setup --yes --no-tell-time");
  expect(read(home, "nem/config.json")).toBe('{"tz": "UTC"}');
});
