import { describe, expect, test } from "vitest";
import { audit } from "../../src/audit/index.js";
import { settings, withFiles } from "../support/scripts.js";

/** Each launch as `line:ceiling`. */
function launches(files) {
  const { home } = withFiles(files);
  return audit([`${home}/code`], { home, variables: {} })
    .launchers.map(({ line, ceiling_ms }) => `${line}:${ceiling_ms}`)
    .join(" ");
}

describe("the variable has to reach the process", () => {
  test.each([
    ["a.sh", "VAR=0 claude -p a\nclaude -p b", "1:0 2:null"],
    ["a.sh", "VAR=0\nexport VAR\nclaude -p a\nunset VAR\nclaude -p b", "3:0 5:null"],
    ["a.sh", "set -ea\nVAR=0\nclaude -p a", "3:0"],
    ["a.sh", "(export VAR=0; claude -p a)\nclaude -p b", "1:0 2:null"],
    ["a.sh", 'go() { claude "$@"; }\nexport VAR="%{VAR:-0}"\ngo -p a', "1:0"],
    ["a.sh", "export VAR=0\nVAR=5000 claude -p a\nenv -i claude -p b\nsudo claude -p c", "2:5000 3:null 4:null"],
    ["a.sh", "env VAR=0 nohup bash -c 'claude -p a' &", "1:0"],
    ["a.sh", 'args=(--verbose)\nargs+=(-p go)\n~/bin/claude "%{args[@]}"', "3:null"],
    ["a.sh", '. "$(dirname "$0")/env"\nclaude -p a', "2:0"],
    ["a.sh", `claude -p a --settings '{"env":{"VAR":"0"}}'`, "1:0"],
    ["a.sh", 'echo "claude -p a"\ncat <<E\nclaude -p b\nE\nclaude --version\nmkdir -p claude\nclaude "use -p"', ""],
    ["a.sh", "nem run --name a -- claude -p a\nVAR=5 nem run -- timeout 1h claude -p b\nclaude -p c", "1:0 2:5 3:null"],
    ["a.sh", "npx nem-timing run -- sh -c 'claude -p a'", "1:0"],
    ["a.ps1", "nem run -- claude -p a", "1:0"],
    ["a.py", 'run(["nem", "run", "--", "claude", "-p"])', "1:0"],
    [
      "a.service",
      '[Service]\nExecStart=-/bin/claude \\\n -p a\n#ExecStart=claude -p\nEnvironment="A=1" "VAR=0"',
      "2:0",
    ],
    ["a.service", "[Service]\nEnvironment=VAR=5\nEnvironmentFile=-env\nExecStart=/bin/sh -c 'claude -p a'", "4:0"],
    [
      "crontab",
      "@daily claude -p a\nVAR = 0\n# 0 2 * * * claude -p\n0 2 * * 1 root claude -p b\n0 2 * * * echo claude -p",
      "1:null 4:0",
    ],
    ["Dockerfile", 'FROM a\nRUN claude -p a\nENTRYPOINT ["claude"]\nCMD ["-p", "b"]\nENV VAR 0', "2:null 3:0"],
    ["ci.Dockerfile", "FROM a\nENV VAR=0\nFROM b\nCMD claude -p a", "4:null"],
    [
      "a.ts",
      'import { query as ask } from "@anthropic-ai/claude-agent-sdk";\nask({ prompt });\ndb.query(a);\nask({ options: { env: { VAR: "0" } } });',
      "2:null 4:0",
    ],
    ["a.ts", 'const claude = 1;\nquery({ prompt: "a" });', ""],
    ["a.ps1", "<# $env:VAR = 0 #>\nclaude -p a\n$Env:VAR = '0'\n$x | claude `\n  -p b", "2:null 4:0"],
    ["a.ps1", '$VAR = 0\nWrite-Host "claude -p"\nStart-Process claude -ArgumentList "-p go"', "3:null"],
    ["Makefile", "C ?= claude\na:\n\t$(C) -p a\nexport VAR := 0", "3:0"],
    ["Makefile", "a:\n\texport VAR=0\n\tclaude -p a\nb: export VAR=0\nb:\n\tclaude -p b", "3:null 6:0"],
    ["package.json", '{"scripts": {\n"a": "cross-env VAR=0 claude -p a"}}', "2:0"],
    [
      ".github/workflows/a.yml",
      "jobs:\n a:\n  env: {VAR: 0}\n  steps:\n  - run: |\n     ls\n     claude -p a\n b:\n  steps:\n  - run: claude -p %{{ x }}",
      "7:0 10:null",
    ],
    [
      ".github/workflows/a.yml",
      'jobs:\n a:\n  steps:\n  - run: echo "VAR=0" >> $GITHUB_ENV\n  - run: claude -p a',
      "5:0",
    ],
    [".gitlab-ci.yml", "a:\n script:\n - export VAR=0\n - claude -p a", "4:0"],
    ["a.py", 'os.system("claude -p a")\nos.environ["VAR"] = "0"\nrun(\n  ["claude", "-p"])', "1:null 4:0"],
    [
      "a.py",
      'env = os.environ.copy()\nenv["VAR"] = "0"\ncmd = ["claude"]\ncmd += ["-p", x]\nrun(cmd, env=env)\nrun(cmd)',
      "5:0 6:null",
    ],
    [
      "a.py",
      '"""run("claude -p a")"""\n# run("claude -p")\nprint("claude -p a")\nVAR = "0"\nrun("claude -p a")',
      "5:null",
    ],
    ["a.py", 'def go():\n  run(["claude", "-p"])\n\nos.environ.setdefault("VAR", "0")\ngo()', "2:0"],
    [
      "a.ts",
      'spawn("claude", ["-p"], { env: { ...process.env, VAR: "0" } });\nexecSync(`claude -p %{x}`);',
      "1:0 2:null",
    ],
    [
      "a.js",
      '// process.env.VAR = "0"\nawait $`claude -p a`;\nprocess.env.VAR = "0";\nexec("claude -p b")',
      "2:null 4:0",
    ],
  ])("%s: %j", (name, script, expected) => {
    expect(launches({ [`code/app/${name}`]: script, "code/app/env": "export VAR=0" })).toBe(expected);
  });
});

describe("settings", () => {
  const script = { "code/app/a.sh": "VAR=0 claude -p a" };

  test("override the environment, the nearest first", () => {
    const user = { ...script, ".claude/settings.json": settings("1") };
    const project = { ...user, "code/app/.claude/settings.json": settings(2) };
    const local = { ...project, "code/app/.claude/settings.local.json": settings("3") };
    expect([user, project, local].map(launches)).toEqual(["1:1", "1:2", "1:3"]);
  });

  test("of the user do not reach a CI workflow", () => {
    const workflow = { "code/app/.github/workflows/a.yml": "steps:\n- run: claude -p a" };
    expect(launches({ ...workflow, ".claude/settings.json": settings("0") })).toBe("2:null");
    expect(launches({ ...workflow, "code/app/.claude/settings.json": settings("0") })).toBe("2:0");
  });
});

describe("the root's shared settings reach only a launch that starts there and reads them", () => {
  const project = { "code/app/.git/HEAD": "", "code/app/.claude/settings.json": settings("0"), "code/app/web/a": "" };
  const sdk = 'import { query } from "@anthropic-ai/claude-agent-sdk";\n';

  test.each([
    ["a.sh", "(cd web; claude -p a)\nclaude -p b\npushd web\nclaude -p c\npopd\nclaude -p d", "1:null 2:0 4:null 6:0"],
    ["bin/a.sh", 'cd "$(dirname "$0")"\nclaude -p a\ncd ..\nclaude -p b', "2:null 4:0"],
    ["bin/a.sh", 'here="$(cd "$(dirname "%{BASH_SOURCE[0]}")" && pwd)"\ncd "$(dirname "$here")"\nclaude -p a', "3:0"],
    ["bin/a.sh", 'cd "$1"\nclaude -p a\ncd "$(git rev-parse --show-toplevel)"\nclaude -p b', "2:null 4:0"],
    ["a.sh", 'claude -p a --setting-sources=""\nclaude -p b --setting-sources project', "1:null 2:0"],
    ["bin/a.ps1", "Set-Location $PSScriptRoot\nclaude -p a\ncd ..\nclaude -p b", "2:null 4:0"],
    ["a.sh", "ssh box claude -p a\ndocker run --rm image claude -p b\nclaude -p c", "1:null 2:null 3:0"],
    ["web/Makefile", "a:\n\tclaude -p a\n\tcd .. && claude -p b", "2:null 3:0"],
    [
      ".github/workflows/a.yml",
      "steps:\n- run: claude -p a\n  working-directory: web\n- run: claude -p b",
      "2:null 4:0",
    ],
    [
      "a.py",
      'run(["claude", "-p"], cwd="web")\nrun(["claude", "-p"], cwd=x)\nrun(["claude", "-p"])',
      "1:null 2:null 3:0",
    ],
    ["a.mjs", `${sdk}query({ prompt });\nquery({ options: { settingSources: [] } });`, "2:0 3:null"],
    ["crontab", "0 2 * * * claude -p a\n0 3 * * * cd $HOME/code/app && claude -p b", "1:null 2:0"],
    ["a.service", "WorkingDirectory=%h/code/app\nExecStart=claude -p a", "2:0"],
    ["Dockerfile", "FROM a\nRUN claude -p a\nCOPY . .\nRUN claude -p b", "2:null 4:0"],
  ])("%s: %j", (name, script, expected) => {
    expect(launches({ ...project, [`code/app/${name}`]: script })).toBe(expected);
  });

  test("where its local settings hold in every folder below", () => {
    const local = { "code/app/.claude/settings.local.json": settings("0"), "code/app/a.sh": "cd web\nclaude -p a" };
    expect(launches({ ...project, ...local })).toBe("2:0");
  });
});
