import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { APPROVAL, asOnWindows, CONFIG, read, SETTINGS } from "../support/agent-settings.js";
import { claude, machine } from "../support/machine.js";
import { mockModel } from "./mock-model.js";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("These tests start real agents, so they run only isolated: use `npm run test:agents`.");
}

const client = (path) => join(process.env.NEM_CLIENTS, "node_modules", path);

/** A scratch home on the real clock. */
function liveMachine(...transcripts) {
  const home = machine(...transcripts);
  delete home.env.NEM_NOW;
  home.write("work/README.md", "");
  home.write("tmp/keep", "");
  return home;
}

function launch(home, program, args, variables) {
  const scratch = home.path("tmp");
  const env = { ...home.env, TMPDIR: scratch, XDG_RUNTIME_DIR: scratch, SHELL: "/bin/sh", ...variables };
  const child = spawn(program, args, { cwd: home.path("work"), env });
  onTestFinished(() => child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  return { stdin: child.stdin, done: new Promise((end) => child.on("close", (status) => end({ status, output }))) };
}

function launchClaude(home, url, args, variables = {}) {
  return launch(home, client(`@anthropic-ai/claude-code-linux-${process.arch}/claude`), ["-p", ...args], {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "made-up",
    CLAUDE_CODE_TMPDIR: home.path("tmp"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_AUTOUPDATER: "1",
    ...variables,
  });
}

/** A promise that holds the model's answer back until the test opens it. */
function gate() {
  let open = null;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

const boardShows = (home, row) =>
  vi.waitFor(async () => expect((await home.json("watch --once")).chats).toMatchObject([row]), {
    timeout: 60_000,
    interval: 500,
  });

const resultsIn = ({ messages }) =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter(({ type }) => type === "tool_result");

test("after setup, a Claude Code turn goes from working to ready, and the agent calls nem_duration with no approval", async () => {
  const home = liveMachine(claude().turn(0, 120));
  await home.text("setup --yes");
  const answer = gate();
  let told = null;
  const url = await mockModel(async (request) => {
    if (!request.tools?.length) return { text: "A title" };
    [told] = resultsIn(request);
    if (!told) return { tool: "mcp__nem__nem_duration", input: { target: "api" } };
    return answer.opened.then(() => ({ text: "Two minutes." }));
  });
  const streaming = "--input-format stream-json --output-format stream-json --verbose".split(" ");
  const run = launchClaude(home, url, [...streaming, "--permission-mode", "default"]);
  run.stdin.write(
    `${JSON.stringify({ type: "user", message: { role: "user", content: "How long did api take?" } })}\n`,
  );

  await boardShows(home, { project: "work", source: "claude-code", state: "working" });
  const [{ chat }] = (await home.json("watch --once")).chats;
  answer.open();
  // Only a hook writes this record.
  await vi.waitFor(async () => expect((await home.json(`eta show --chat ${chat}`)).state).toBe("ready"), {
    timeout: 60_000,
  });
  expect(JSON.stringify(told.content)).toContain("api: active 2m");
  // A headless run that has finished needs nobody.
  await vi.waitFor(async () => expect((await home.json("watch --once")).chats).toEqual([]), { timeout: 10_000 });
  run.stdin.end();
  expect((await run.done).status).toBe(0);
});

test("a call that fails reaches nem, as does a hook that is started with no shell", async () => {
  const home = liveMachine();
  home.write(SETTINGS, "{}");
  await home.spawn("setup --yes", asOnWindows(home));
  const { hooks } = JSON.parse(read(home, SETTINGS));
  home.write(SETTINGS, JSON.stringify({ hooks: { PostToolUseFailure: hooks.PostToolUseFailure } }));
  const answer = gate();
  const url = await mockModel((request) =>
    resultsIn(request).length === 0 && request.tools?.length
      ? { tool: "Bash", input: { command: "false" } }
      : answer.opened.then(() => ({ text: "It failed." })),
  );
  const run = launchClaude(home, url, ["Run it", "--allowedTools", "Bash"], { NEM_HOME: undefined });
  run.stdin.end();
  await vi.waitFor(async () => expect((await home.json("doctor")).hooks[0].last_fired).not.toBeNull(), {
    timeout: 60_000,
    interval: 500,
  });
  answer.open();
  expect((await run.done).status).toBe(0);
});

test.each([
  ['"model": "opus"', true],
  ['"effortLevel": 5, "env": {"A": 1}, "permissions": {"allow": [5]}', true],
  ['"model": "opus" /* mine */', false],
  ['"model": 5', false],
  ['"cleanupPeriodDays": 0', false],
  ['"statusLine": {"command": "date"}', false],
])("setup and Claude Code agree on whether settings with %s load", async (entries, isLoaded) => {
  const home = liveMachine();
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch fired" }] }] };
  home.write(SETTINGS, `{${entries}, "hooks": ${JSON.stringify(hooks)}}`);
  const run = launchClaude(home, await mockModel(() => ({ text: "Done." })), ["Say done"]);
  run.stdin.end();
  await run.done;
  const isAccepted = (await home.run("setup --dry-run")).status === 0;
  expect([existsSync(home.path("work/fired")), isAccepted]).toEqual([isLoaded, isLoaded]);
});

function configureCodex(home, url) {
  const off = ["apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates"];
  home.write(
    CONFIG,
    [
      'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false',
      `[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`,
      "[analytics]\nenabled = false\n[feedback]\nenabled = false",
      `[features]\n${off.map((feature) => `${feature} = false\n`).join("")}`,
    ].join("\n"),
  );
}

function launchCodex(home, args = ["exec", "--skip-git-repo-check", "Say done"]) {
  const run = launch(home, process.execPath, [client("@openai/codex/bin/codex.js"), ...args], { MOCK_KEY: "made-up" });
  run.stdin.end();
  return run;
}

test("a Codex run appears on the board", async () => {
  const home = liveMachine();
  const answer = gate();
  configureCodex(home, await mockModel(() => answer.opened.then(() => ({ text: "Done." }))));
  await home.text("setup --yes");
  const run = launchCodex(home);

  await boardShows(home, { project: "work", source: "codex", state: "working" });
  answer.open();
  expect(await run.done).toMatchObject({ status: 0 });
  expect(await home.csv("turns")).toMatchObject([{ source: "codex", trigger: "prompt", outcome: "done" }]);
});

test("Codex starts after --undo, although it has rewritten the servers and a tool has been approved", async () => {
  const home = liveMachine();
  configureCodex(home, await mockModel(() => ({ text: "Done." })));
  await home.text("setup --yes");
  home.write(CONFIG, `${read(home, CONFIG)}\n${APPROVAL}`);
  expect(await launchCodex(home, ["mcp", "add", "docs", "--", "true"]).done).toMatchObject({ status: 0 });
  expect(await home.text("setup --yes")).toContain("Nothing to change.");
  await home.text("setup --undo --yes");
  expect(read(home, CONFIG)).toContain("mcp_servers.docs");
  expect(read(home, CONFIG)).not.toContain("mcp_servers.nem");
  expect(await launchCodex(home).done).toMatchObject({ status: 0 });
});

test("setup repairs a leftover table that keeps Codex from starting", async () => {
  const home = liveMachine();
  configureCodex(home, await mockModel(() => ({ text: "Done." })));
  home.write(CONFIG, `${read(home, CONFIG)}\n${APPROVAL}`);
  expect(await launchCodex(home).done).toMatchObject({ status: 1 });
  await home.text("setup --yes");
  expect(await launchCodex(home).done).toMatchObject({ status: 0 });
});
