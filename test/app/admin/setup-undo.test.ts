/** What the user has done to the settings since setup outlasts both another setup and its undo. */

import * as fs from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { JsonFile } from "../../../src/platform/editing/json-file.js";
import { CODEX_HOOKS, CONFIG, read, SETTINGS, snapshot, withAgents } from "../../support/agent-settings.js";
import { machine } from "../../support/machine.js";

const GEMINI = ".gemini/settings.json";
const QWEN = ".qwen/settings.json";
const COPILOT = ".copilot/hooks/nem.json";
const PI = ".pi/agent/extensions/nem.ts";
const OPENCODE = ".config/opencode/plugins/nem.js";
const SKILL = ".claude/skills/nem/SKILL.md";

function withAllAgents() {
  const home = machine();
  for (const folder of [".claude", ".codex", ".gemini", ".qwen", ".copilot", ".pi/agent", ".config/opencode"])
    fs.mkdirSync(home.path(folder), { recursive: true });
  return home;
}

/** Sets up, edits a file, and returns what undo leaves of it. */
async function undoAfter(path, edit, home = withAllAgents()) {
  await home.text("setup --yes");
  const edited = edit(read(home, path));
  home.write(path, edited);
  await home.text("setup --yes");
  expect(read(home, path)).toBe(edited);
  await home.text("setup --undo --yes");
  return read(home, path);
}

describe.each([SETTINGS, CODEX_HOOKS, GEMINI, QWEN, COPILOT])("in %s", (path) => {
  test.each(["ding; $2", "$2; ding", "ding && $2"])("the user's part of the commands %j stays", async (line) => {
    const left = await undoAfter(path, (json) => json.replace(/"(command|bash)": "(.*)"/g, `"$1": "${line}"`));
    const commands = [...left.matchAll(/"(?:command|bash)": "(.*)"/g)].map(([, command]) => command);
    expect([...new Set(commands)]).toEqual(["ding"]);
  });
});

test("the status line that nem wrapped comes back, beside what was put before it", async () => {
  const home = withAgents('{\n  "statusLine": {\n    "type": "command",\n    "command": "clock"\n  }\n}\n');
  const left = await undoAfter(SETTINGS, (json) => json.replace('"command": "NEM', '"command": "branch; NEM'), home);
  expect(JSON.parse(left)).toEqual({ statusLine: { type: "command", command: "branch; clock" } });
});

test("a command that nem cannot take apart stays, and is named", async () => {
  const hook = { type: "command", command: "sh -c 'ding; node /opt/nem.cjs hook'" };
  const before = JSON.stringify({ hooks: { Stop: [{ hooks: [hook] }] } });
  const home = withAgents(before);
  await home.text("setup --yes");
  expect(JSON.parse(read(home, SETTINGS)).hooks.Stop).toHaveLength(1);
  expect(await home.text("setup --undo --yes")).toMatch(/still\s+names\s+nem/);
  expect(read(home, SETTINGS)).toBe(before);
});

test("a handler of the user's in Copilot's file stays", async () => {
  const left = await undoAfter(COPILOT, (json) => json.replace('"Stop": [', '$&{"type": "command", "bash": "ding"},'));
  expect(JSON.parse(left)).toEqual({ version: 1, hooks: { Stop: [{ type: "command", bash: "ding" }] } });
});

test("a server that the user has put behind a program of their own stays", async () => {
  const wrap = (json) => json.replace(/"command": (".*"),(\s*"args": \[)/, '"command": "sandbox",$2$1,');
  expect(JSON.parse(await undoAfter(".claude.json", wrap)).mcpServers.nem.command).toBe("sandbox");
});

test.each([PI, OPENCODE])("an edited %s keeps the edit, and no longer starts nem", async (path) => {
  const left = await undoAfter(path, (code) => `${code}console.log("mine");\n`);
  expect(left).toMatch(/const NEM = \[\];.*"mine"/s);
});

test("an edited skill stays", async () => {
  expect(await undoAfter(SKILL, (skill) => `${skill}- Answer in hours.\n`)).toContain("Answer in hours.");
});

describe("a comment", () => {
  test("in a file that setup made keeps the file", async () => {
    const left = await undoAfter(GEMINI, (json) => json.replace("{", "{\n  // mine"));
    expect(left).toBe("{\n  // mine\n}\n");
  });

  test("on every line is kept, in its order", async () => {
    let count = 0;
    const left = await undoAfter(GEMINI, (json) => json.replaceAll("\n", () => ` // ${count++}\n`));
    expect(left.match(/\d+/g).map(Number)).toEqual([...Array(count).keys()]);
    expect(parse(left)).toEqual({});
  });

  test("anywhere outlasts the removal of any value, and the rest stays strict JSON", () => {
    const tokens = '{ "a" : 1 , "b" : [ 1 , { "c" : "//" } , 3 ] , "d" : { "e" : 1 } }'.split(" ");
    const places = [["a"], ["b"], ["d"], ["b", 0], ["b", 1], ["b", 2], ["b", 1, "c"], ["d", "e"]];
    const gap = fc.constantFrom("", " ", "\n  ", "/* x, */", "// x,\n", " // x,\r\n");
    const gaps = fc.array(gap, { minLength: tokens.length, maxLength: tokens.length });
    fc.assert(
      fc.property(gaps, fc.constantFrom(...places), (between, place) => {
        const json = tokens.map((token, index) => token + between[index]).join("");
        const plain = new JsonFile(tokens.join(""));
        const file = new JsonFile(json);
        plain.remove(place);
        file.remove(place);
        expect(file.get([])).toEqual(plain.get([]));
        expect(file.findNonStandardSyntax({ allowComments: true })).toBeUndefined();
        expect(file.text.match(/x,/g)).toEqual(json.match(/x,/g));
      }),
      { numRuns: 500 },
    );
  });

  test.each([
    "// key: sesame\n{\n}\n",
    "{\n  // key: sesame\n}\n",
    "{ /* key: sesame */ }",
    '{\n  "hooks": {\n    // key: sesame\n  }\n}\n',
    '{\n  "theme": "dark" // key: sesame\n}\n',
  ])("in %j stays out of the journal, and undo gives back every byte", async (before) => {
    const home = machine();
    home.write(GEMINI, before);
    await home.text("setup --yes");
    expect(read(home, "nem/setup.json")).not.toContain("sesame");
    await home.text("setup --undo --yes");
    expect(read(home, GEMINI)).toBe(before);
  });
});

describe.each([
  ["symbolic", fs.symlinkSync],
  ["hard", fs.linkSync],
])("a %s link into dotfiles", (_, link) => {
  test("to each file that setup made stays, leads to nothing of nem's, and can be set up again", async () => {
    const home = withAllAgents();
    const paths = [SETTINGS, ".claude.json", CODEX_HOOKS, CONFIG, GEMINI, COPILOT, PI, OPENCODE, SKILL];
    await home.text("setup --yes");
    const installed = paths.map((path) => read(home, path));
    for (const path of paths) {
      fs.mkdirSync(dirname(home.path(`dotfiles/${path}`)), { recursive: true });
      fs.renameSync(home.path(path), home.path(`dotfiles/${path}`));
      link(home.path(`dotfiles/${path}`), home.path(path));
    }
    await home.text("setup --undo --yes");
    for (const path of paths) {
      expect(fs.statSync(home.path(path)).ino).toBe(fs.statSync(home.path(`dotfiles/${path}`)).ino);
      expect(read(home, path)).not.toMatch(/nem\.cjs|nem_estimate/);
    }
    await home.text("setup --yes");
    expect(paths.map((path) => read(home, `dotfiles/${path}`))).toEqual(installed);
  });
});

test("a link to a file that is not there yet stays a link", async () => {
  const home = withAgents();
  fs.symlinkSync(home.path("mine.json"), home.path(SETTINGS));
  await home.text("setup --yes");
  expect(read(home, "mine.json")).toContain("statusline");
});

test.each([
  ["a third folder", "skills", [".claude/skills", ".codex/skills"]],
  ["the first one's folder", ".claude/skills", [".codex/skills"]],
  ["the second one's folder", ".codex/skills", [".claude/skills"]],
])("where two agents have their skills in %s, undo removes everything of nem's", async (_, folder, links) => {
  const home = withAllAgents();
  fs.mkdirSync(home.path(folder));
  for (const link of links) fs.symlinkSync(home.path(folder), home.path(link));
  const before = snapshot(home);
  await home.text("setup --yes");
  await home.text("setup --undo --yes");
  expect(snapshot(home)).toEqual(before);
});

test("a link from one agent's skill to the other's still leads somewhere after undo", async () => {
  const home = withAllAgents();
  await home.text("setup --yes");
  fs.rmSync(home.path(SKILL));
  fs.symlinkSync(home.path(".codex/skills/nem/SKILL.md"), home.path(SKILL));
  await home.text("setup --undo --yes");
  expect(read(home, SKILL)).toContain("Not in use");
});

test("empty folders that the user had stay", async () => {
  const home = withAllAgents();
  for (const folder of [".claude/skills", dirname(PI), dirname(COPILOT)]) fs.mkdirSync(home.path(folder));
  const before = snapshot(home);
  await home.text("setup --yes");
  await home.text("setup --undo --yes");
  expect(snapshot(home)).toEqual(before);
});

test("broken settings that setup never touched do not hold up undo", async () => {
  const home = withAgents("{}");
  await home.text("setup --yes");
  home.write(GEMINI, "{");
  await home.text("setup --undo --yes");
  expect([read(home, SETTINGS), read(home, GEMINI)]).toEqual(["{}", "{"]);
});

test("undoing one of two Claude Code folders keeps what the other's undo needs", async () => {
  const before = '{"env": {"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "5000"}}';
  const home = withAgents(before);
  home.write("work/settings.json", before);
  for (const command of ["setup --yes --wait-ceiling 0", "setup --undo --yes"]) {
    await home.text(command);
    await home.text(command, { CLAUDE_CONFIG_DIR: home.path("work") });
  }
  expect([read(home, SETTINGS), read(home, "work/settings.json")]).toEqual([before, before]);
  expect(fs.existsSync(home.path("nem/setup.json"))).toBe(false);
});
