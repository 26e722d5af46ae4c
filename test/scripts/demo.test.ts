import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { buildDemoFiles, DEMO_FOLDER } from "../../scripts/demo/files.js";
import { SETTINGS } from "../support/agent-settings.js";
import { machine } from "../support/machine.js";

test("the demo's files are what `npm run demo` writes", () => {
  const files = buildDemoFiles();
  expect(readdirSync(DEMO_FOLDER).sort()).toEqual(files.map(({ name }) => name).sort());
  const outdated = files.filter(({ name, text }) => readFileSync(`${DEMO_FOLDER}/${name}`, "utf8") !== text);
  expect(outdated.map(({ name }) => name)).toEqual([]);
});

test("the demo's first advice has a rule to paste, whatever the user's own settings are", async () => {
  const home = machine();
  const { advice } = await home.json("profile --demo");
  expect(advice[0].fix.text).toBe('{ "permissions": { "allow": ["Bash(npm test:*)"] } }');

  const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: "format" }] }] };
  home.write(SETTINGS, JSON.stringify({ permissions: { allow: ["Bash"] }, hooks }));
  expect((await home.json("profile --demo")).advice).toEqual(advice);
});
