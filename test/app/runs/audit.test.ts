import { mkdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { claude } from "../../support/machine.js";
import { NAME, settings, withFiles } from "../../support/scripts.js";

const ELEVEN = {
  "code/a/loop.sh": "#!/bin/sh\nexport VAR=0\nwhile :; do claude -p go; done",
  "code/b/loop.sh": "# export VAR=0\nclaude -p go",
  "code/c/bin/nightly": '#!/usr/bin/env bash\r\nVAR=0\r\ntimeout 2h claude \\\r\n  --print "$(cat task.md)"\r\n',
  "code/d/run.zsh": "cat task.md | npx @anthropic-ai/claude-code -p\nexport VAR=0",
  "code/e/Loop.PS1": '$env:VAR = "60000"\n$out = & claude -p "go"',
  "code/f/Makefile": "VAR = 0\nagent:\n\t@claude -p go",
  "code/g/package.json": '{"scripts": {"a": "export VAR=0", "b": "claude -p go"}}',
  "code/h/.github/workflows/agent.yml": "jobs:\n  a:\n    steps:\n      - run: export VAR=0\n      - run: claude -p go",
  "code/i/loop.py": 'import subprocess\nsubprocess.run(["claude", "-p", "go"])',
  "code/j/loop.mjs": 'spawn("claude", ["--print", task]);',
  "code/k/ralph.sh": 'CLAUDE="%{CLAUDE:-claude}"\nout=$("$CLAUDE" -p go)',
  "code/k/.claude/settings.json": '{\n\t"model": "opus"\n}\n',
  "code/k/node_modules/x/run.sh": "claude -p go",
  "code/k/README.md": "claude -p go",
  "code/k/tool": "\0claude -p go",
};

test("of eleven scripts one is protected, and all are after --fix, which a second time changes nothing", async () => {
  const home = withFiles(ELEVEN);
  expect(await home.text("audit code")).toMatch(/^1 of 11 scripts is protected.*static reading/s);
  expect((await home.run("audit code --check")).status).toBe(1);
  expect(await home.text("audit code --fix", { input: "n\n" })).not.toContain("11 of 11");
  expect(await home.text("audit code --fix --check", { input: "y\n" })).toMatch(/\+\s+"env".*11 of 11/s);
  expect(readFileSync(home.path("code/k/.claude/settings.json"), "utf8")).toBe(
    `{\n\t"model": "opus",\n\t"env": {\n\t\t"${NAME}": "0"\n\t}\n}\n`,
  );
  expect(await home.text("audit code --fix")).toContain("Nothing to change.");
});

test("with no folder, it reads the projects that nem knows", async () => {
  const home = withFiles(ELEVEN);
  home.save(claude("chat", { cwd: home.path("code/b") }).turn(0, 5));
  expect((await home.json("audit")).launchers).toMatchObject([
    { path: home.path("code/b/loop.sh"), line: 2, protected: false },
  ]);
});

describe("settings", () => {
  test("that outrank the fix are left to the user, who is told", async () => {
    const home = withFiles({ "code/app/a.sh": "claude -p a", "code/app/.claude/settings.local.json": settings("3") });
    const output = await home.text("audit code --fix --yes");
    expect(output).toMatch(/outranks the fix\. Change it to 0 by\shand/);
    expect(output).not.toContain("`nem audit --fix`");
  });

  test("never go above the folder that was given for the sake of an empty .git", async () => {
    const home = withFiles({ "tmp/work/app/a.sh": "claude -p a" });
    mkdirSync(home.path("tmp/.git"));
    const { launchers } = await home.json("audit tmp/work/app --fix --yes");
    expect(launchers).toMatchObject([{ set_by: home.path("tmp/work/app/.claude/settings.json") }]);
  });

  test("go to the nearest folder with .git, and one that cannot be parsed is left alone", async () => {
    const home = withFiles({
      "code/org/app/.git/HEAD": "",
      "code/org/app/bin/a.sh": "claude -p a",
      "code/bad/a.sh": "claude -p a",
      "code/bad/.claude/settings.json": "{",
    });
    const refused = await home.run("audit code --fix --yes --json");
    expect([refused.status, JSON.parse(refused.stdout).protected_scripts]).toEqual([1, 0]);
    const { status, stdout, stderr } = await home.run("audit code --fix --yes --partial --json");
    expect([status, stderr]).toEqual([1, expect.stringContaining("was left untouched")]);
    expect(JSON.parse(stdout).launchers.map(({ set_by }) => set_by)).toEqual([
      null,
      home.path("code/org/app/.claude/settings.json"),
    ]);
  });
});

test.each([[`// ours\n${settings("0")}`], [`{"model": 5, "env": {"VAR": "0"}}`]])(
  "settings that Claude Code drops protect nothing, and --fix leaves them alone: %j",
  async (json) => {
    const home = withFiles({ "code/app/a.sh": "claude -p a", "code/app/.claude/settings.json": json });
    const { status, stdout, stderr } = await home.run("audit code --fix --yes --check");
    expect([status, stdout, stderr]).toEqual([
      1,
      expect.stringContaining("0 of 1"),
      expect.stringContaining("ignores the whole file"),
    ]);
  },
);

test("--fix writes where the launch starts, and nowhere for one that starts in the home folder", async () => {
  const home = withFiles({
    "code/app/a.sh": "cd web\nclaude -p a",
    "code/app/web/a": "",
    "code/app/crontab": "@daily claude -p a",
  });
  expect((await home.json("audit code --fix --yes")).launchers.map(({ set_by }) => set_by)).toEqual([
    home.path("code/app/web/.claude/settings.json"),
    null,
  ]);
  expect(await home.text("audit code")).toContain("put `nem run --`");
});

test.each([
  ["7200000", 0],
  ["600000", 1],
  ["5000", 1],
])("with a ceiling of %s, --check exits %i", async (ceiling, status) => {
  expect((await withFiles({ "code/app/a.sh": `VAR=${ceiling} claude -p a` }).run("audit code --check")).status).toBe(
    status,
  );
});
