import { existsSync, lstatSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { read, SETTINGS, withAgents } from "../support/agent-settings.js";

/** Every file that is not nem's own, with its text. */
function snapshot(home) {
  const paths = readdirSync(home.home, { recursive: true }).filter((path) => !/^nem\b/.test(path));
  return Object.fromEntries(paths.map((path) => [path, lstatSync(home.path(path)).isFile() && read(home, path)]));
}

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
