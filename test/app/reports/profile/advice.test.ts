import { readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { claude, machine } from "../../../support/machine.js";
import { addCodexCall, claudeWaits, codexEditWaits, codexWaits, escalated } from "../../../support/waits.js";

const topAdvice = async (home, more = "") => (await home.json(`profile ${more}`)).advice[0];
const listRules = ({ fix }) => JSON.parse(fix.text).permissions.allow;
const REFUSAL = { failed: true, content: "The user doesn't want to proceed with this tool use." };

async function removeTranscripts(home) {
  await home.text("import");
  rmSync(home.path(".claude/projects"), { recursive: true });
}

describe("rules for commands", () => {
  test.each([
    ["cd web && npm run test:unit -- walrus 2>&1 | tail -5", "Bash(npm run test:unit:*)"],
    ["npx vitest run walrus", "Bash(npx vitest:*)"],
    ["uv run python -m pytest -k walrus", "Bash(uv run python -m pytest:*)"],
    ["make test", "Bash(make test)"],
    ["CI=1 NODE_ENV=walrus timeout 60 npm test | cut -c1-80", "Bash(npm test:*)"],
    ["gofmt -l walrus", "Bash(gofmt -l:*)"],
    ["git diff walrus", "Bash(git diff:*)"],
  ])("%s gets %s", async (line, rule) => {
    const advice = await topAdvice(machine(claudeWaits([line])));
    expect(listRules(advice)).toEqual([rule]);
    expect(advice.fix.file).toBe("/code/api/.claude/settings.local.json");
    expect(JSON.stringify(advice)).not.toContain("walrus");
  });

  test.each([
    ["git reset --hard", /No rule for git: nem writes rules only/],
    ["docker build .", /No rule for docker build: nem writes rules only/],
    ["make walrus", /would not cover/],
    ["sudo npm test", /would not cover/],
    ["TOKEN=walrus npm test", /would not cover/],
    ["CI=1 TOKEN=walrus npm test", /would not cover/],
    ["npm run test:walrus", /would not cover/],
    ["npm test && rm -rf walrus", /would not cover/],
    ["npm test > walrus", /would not cover/],
    ['npm test "$(walrus)"', /would not cover/],
    ["cat ../walrus", /outside the project/],
    ["cd /walrus && npm test", /outside the project/],
  ])("%s gets none", async (line, reason) => {
    const advice = await topAdvice(machine(claudeWaits([line])));
    expect(advice).toMatchObject({ fix: null, no_fix: expect.stringMatching(reason) });
    expect(JSON.stringify(advice)).not.toContain("walrus");
  });

  test("give only the largest reason for having none", async () => {
    const { no_fix } = await topAdvice(machine(claudeWaits(["cat ../a", "cat ../b", "docker build ."])));
    expect(no_fix).toBe("No rule for cat: the files were outside the project, or protected.");
  });

  test("keep one that was only interrupted", async () => {
    const interrupt = { failed: true, content: "[Request interrupted by user for tool use]" };
    const chat = claudeWaits(["npm test"]).prompt(9).call(1, "Bash", { command: "npm test" }).outcome(2, interrupt);
    expect(listRules(await topAdvice(machine(chat)))).toEqual(["Bash(npm test:*)"]);
  });

  test("leave out one that was refused, even before the range and once the transcripts have gone", async () => {
    const earlier = claude("earlier", { start: "2026-01-05T10:00:00Z" }).prompt(0);
    earlier.call(1, "Bash", { command: "npm test -- a" }).outcome(2, REFUSAL).reply(1);
    const home = machine(earlier, claudeWaits(["npm test", "cargo build"]));
    expect(listRules(await topAdvice(home, "--since 2026-03-01"))).toEqual(["Bash(cargo build:*)"]);
    await removeTranscripts(home);
    const advice = await topAdvice(home);
    expect(listRules(advice)).toEqual(["Bash(cargo build:*)"]);
    expect(advice.fix.note).toContain("transcripts have gone");
  });

  test.each([
    ["pnpm vitest run", ["Bash(cargo build:*)"]],
    ["pnpm run deploy", ["Bash(cargo build:*)", "Bash(pnpm vitest:*)"]],
  ])("after a refusal of %s are %j", async (command, rules) => {
    const chat = claudeWaits(["pnpm vitest run", "cargo build"]).prompt(9);
    chat.call(1, "Bash", { command }).outcome(2, REFUSAL).reply(1);
    expect(listRules(await topAdvice(machine(chat))).sort()).toEqual(rules);
  });

  test("go in the repository that waited, when an alias joins several", async () => {
    const home = machine(
      claude("other", { cwd: "/code/api" }).turn(0, 5),
      claudeWaits(["go test"], { cwd: "/code/web" }),
    );
    await home.text("config aliases.api shop");
    await home.text("config aliases.web shop");
    const { text, fix } = await topAdvice(home);
    expect(text).toContain("in shop");
    expect(fix.file).toBe("/code/web/.claude/settings.local.json");
  });

  test.each(["/home/ada", "/root", "/home/ada/.codex/worktrees/1a2b/api"])(
    "are not given for %s, which is no project's folder",
    async (cwd) => {
      const advice = await topAdvice(machine(codexWaits(["cargo build"], { cwd })));
      expect(advice).toMatchObject({ fix: null, no_fix: expect.stringContaining("no project's folder") });
    },
  );

  test.each([
    ["allow", /npm test: your settings already allow/],
    ["ask", /npm test: your own settings say to ask/],
  ])("leave out one that the settings %s", async (kind, reason) => {
    const home = machine(claudeWaits(["npm test a"]));
    home.write(".claude/settings.json", JSON.stringify({ permissions: { [kind]: ["Bash(npm *)"] } }));
    expect((await topAdvice(home)).no_fix).toMatch(reason);
  });

  test("are in the form of the agent that waited", async () => {
    const home = machine(claudeWaits(["go test"]), codexWaits(["cargo build walrus", "make test"]));
    const [forCodex, forClaude] = (await home.json("profile")).advice;
    expect(forCodex.fix).toMatchObject({
      text: 'prefix_rule(pattern = ["cargo", "build"], decision = "allow")',
      file: "/code/api/.codex/rules/default.rules",
    });
    expect(forCodex.check).toMatch(/--source codex$/);
    expect(listRules(forClaude)).toEqual(["Bash(go test:*)"]);
    home.write(".codex/rules/default.rules", 'prefix_rule(\n  pattern = ["cargo", ["build", "test"]],\n)');
    expect((await topAdvice(home)).fix).toBeNull();
  });

  test("leave out one at whose prompt the person stopped Codex", async () => {
    const chat = addCodexCall(codexWaits(["cargo build"]), escalated("cargo build"), "aborted by user after 301s");
    expect((await topAdvice(machine(chat))).no_fix).toMatch(/cargo build: you have refused/);
  });
});

describe("a mode for edits", () => {
  test("is given with what else it allows", async () => {
    expect((await topAdvice(machine(claudeWaits([{ file_path: "/code/api/a" }])))).fix).toMatchObject({
      text: '{ "permissions": { "defaultMode": "acceptEdits" } }',
      note: expect.stringMatching(/against 3 of these waits. It covers 3,.*mv and rm/),
    });
    expect((await topAdvice(machine(codexEditWaits("read-only")))).fix.text).toContain("workspace-write");
  });

  test("saves no more than the advice counts, when a wait lasted all night", async () => {
    const chat = claudeWaits([{ file_path: "a" }])
      .prompt(9)
      .tool(50_000, "Edit")
      .reply(1);
    const { text, fix } = await topAdvice(machine(chat));
    expect(fix.note).toContain(`would have saved ${/at least (\w+)/.exec(text)[1]}.`);
  });

  test("is given, with a warning, if a refusal was rare among all the edits", async () => {
    const chat = claudeWaits([{ file_path: "a" }]).prompt(9);
    for (let edit = 0; edit < 30; edit++) chat.tool(1, "Edit");
    chat.call(1, "Edit").outcome(2, REFUSAL).reply(1);
    expect((await topAdvice(machine(chat))).fix.note).toContain("You refused 1 edit");
  });

  test.each([
    [claudeWaits([{ file_path: "/code/api/a" }], { mode: "acceptEdits" }), /mode that asks about every edit/],
    [claudeWaits([{ file_path: "/code/api-docs/a" }]), /outside the project/],
    [claudeWaits([{ file_path: "/code/api/.claude/settings.json" }]), /protected/],
    [
      claudeWaits([{ file_path: "a" }])
        .prompt(9)
        .call(1, "Edit")
        .outcome(2, REFUSAL)
        .reply(1),
      /you have refused 1 of 4 edits there/,
    ],
    [codexEditWaits("workspace-write"), /mode that asks about every edit/],
  ])("is not given where it would not help, case %#", async (chat, reason) => {
    expect(await topAdvice(machine(chat))).toMatchObject({ fix: null, no_fix: expect.stringMatching(reason) });
  });
});

describe("a slow hook", () => {
  function withHook(command) {
    const chat = claude();
    const hookInfos = [
      { command: "afplay done.aiff", durationMs: 100 },
      { command, durationMs: 120_000 },
    ];
    for (let turn = 0; turn < 3; turn++) chat.turn(9, 5).system(120, "stop_hook_summary", { hookInfos });
    const home = machine(chat);
    home.write(
      ".claude/settings.json",
      JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } }),
    );
    return home;
  }

  test.each([
    ['KEY=walrus bash "$CLAUDE_PROJECT_DIR"/hooks/check.sh --token walrus', "check.sh"],
    ["curl -H 'Key: walrus' https://example.com/walrus.sh", "curl"],
    ["sh -c 'if ! command -v audit; then exit 0; fi; exec audit walrus'", "audit"],
    ['R=walrus; [ -z "$R" ] && exit; node "$R/run.js" walrus', "run.js"],
    ["cd walrus && npm run lint", "npm run lint"],
  ])("%s is named %s, with its file", async (command, hook) => {
    const home = withHook(command);
    const advice = await topAdvice(home);
    expect(advice.fix).toMatchObject({ hook, file: home.path(".claude/settings.json"), text: '"async": true' });
    expect(JSON.stringify(advice) + readFileSync(home.store, "latin1")).not.toContain("walrus");
  });

  test("is text in the report, which shows no home folder", async () => {
    const home = withHook("'./<b>.sh' walrus");
    const page = await home.text("report --out -");
    expect(page).toMatch(/The slowest is &lt;b(?:>|&gt;)\.sh.*~\/\.claude\/settings\.json/);
    expect(page).not.toContain(home.home);
  });

  test("has no name once the transcripts have gone, but its settings file is still known", async () => {
    const home = withHook("check.sh");
    await removeTranscripts(home);
    const { fix, no_fix } = await topAdvice(home);
    expect(fix).toBeNull();
    expect(no_fix).toMatch(/transcripts have gone.*\.claude\/settings\.json/);
  });
});

test("advice comes first, and ends with commands that run", async () => {
  const home = machine(claudeWaits(["go test"], { cwd: "/code/my api" }));
  const screen = await home.text("profile --since 2026-03-01 --tz Asia/Tokyo");
  expect(screen.split("\n")[2]).toBe("What you could save");
  expect(screen).toContain("nem compare 'my api' --at 2026-03-20T21:00 --since 2026-03-01 --tz Asia/Tokyo\n");
  await home.text(["compare", "my api", "--at", "2026-03-20T21:00", "--since", "2026-03-01", "--tz", "Asia/Tokyo"]);

  const { evidence } = await topAdvice(home);
  expect(evidence.turns).toMatchObject(Array(3).fill({ chat: "chat-1", duration_s: 300 }));
  expect((await home.json(evidence.command.replace("nem ", ""))).total.approval_s).toBe(900);
});
