import { expect, test } from "vitest";
import { read, SETTINGS, withAgents } from "../../support/agent-settings.js";
import { PROGRAM } from "../../support/machine.js";

test.each([
  ['{\n  // mine\n  "model": "opus"\n}', "a comment on line 2"],
  ['{\n  "env": {"A": "1"},\n  "model": "opus",\n}', "a trailing comma on line 3"],
  ['{"cleanupPeriodDays": "30"}', '"cleanupPeriodDays" is not a whole number'],
  ['{"permissions": {"allow": "Bash"}}', '"permissions.allow" is not a list'],
  ['{"model": null}', '"model" is not a string'],
  ['{"includeCoAuthoredBy": "false"}', '"includeCoAuthoredBy" is not true or false'],
  ['{"hooks": {"PreToolUse": [{"type": "command", "command": "guard"}]}}', '"hooks.PreToolUse" is not a list of'],
])("setup adds nothing to %j, which Claude Code would drop, and says why", async (settings, cause) => {
  const home = withAgents(settings);
  for (const command of ["setup --yes", "setup --yes --no-live --wait-ceiling 0"]) {
    const { status, stdout, stderr } = await home.run(command);
    expect([status, read(home, SETTINGS)]).toEqual([1, settings]);
    expect(stderr).toContain(cause);
    expect(stdout).not.toContain("Done");
  }
});

test("what Claude Code forgives is no obstacle", async () => {
  const home = withAgents('{"mine": 1, "env": {"A": 1, "B": "http://a/*b*/,}"}, "hooks": {"Later": []}}');
  await home.text("setup --yes");
});

test("hooks in settings that no longer load are not installed, and --undo still removes them", async () => {
  const home = withAgents('{\n  "model": "opus"\n}\n');
  await home.text("setup --yes");
  home.write(SETTINGS, `// mine\n${read(home, SETTINGS)}`);
  const { hooks, warnings } = await home.json("doctor");
  expect(hooks[0]).toMatchObject({ source: "claude-code", installed: false });
  expect(warnings[0]).toContain("Claude Code ignores the whole file");
  await home.text("setup --undo --yes");
  expect(read(home, SETTINGS)).toBe('// mine\n{\n  "model": "opus"\n}\n');
});

test("setup and doctor say when hooks are turned off", async () => {
  const home = withAgents('{"disableAllHooks": true}');
  for (const command of ["setup --yes", "doctor"]) expect(await home.text(command)).toContain("disableAllHooks");
});

test("every way for a call or a turn to end has a hook", async () => {
  const home = withAgents();
  await home.text("setup --yes");
  expect(Object.keys(JSON.parse(read(home, SETTINGS)).hooks)).toEqual(
    expect.arrayContaining("PostToolUse PostToolUseFailure PermissionDenied Stop StopFailure Interrupt".split(" ")),
  );
});

test("a rule that the user adds among nem's stays after --undo", async () => {
  const home = withAgents();
  await home.text("setup --yes");
  home.write(SETTINGS, read(home, SETTINGS).replace('"mcp__nem__nem_estimate"', '"Bash(ls)", $&'));
  await home.text("setup --undo --yes");
  expect(JSON.parse(read(home, SETTINGS))).toEqual({ permissions: { allow: ["Bash(ls)"] } });
});

test("a server that the user registered by the path of nem stays", async () => {
  const home = withAgents();
  const state = JSON.stringify({ mcpServers: { nem: { command: "node", args: [PROGRAM, "mcp"] } } });
  home.write(".claude.json", state);
  for (const command of ["setup --yes", "setup --yes", "setup --undo --yes"]) {
    await home.text(command);
    expect(read(home, ".claude.json")).toBe(state);
  }
});

test("a variable that the user gave nem's server outlasts another setup", async () => {
  const home = withAgents();
  await home.text("setup --yes");
  home.write(".claude.json", read(home, ".claude.json").replace('"NEM_HOME"', '"TZ": "UTC", $&'));
  expect(await home.text("setup --yes")).toMatch(/^Nothing to change\.\n\nnem can tell you/);
});
