import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { APPROVAL, asOnWindows, CONFIG, read, SETTINGS } from "../support/agent-settings.js";
import { claude } from "../support/machine.js";
import { configureCodex, EVENTUALLY, launchClaude, launchCodex, liveMachine, resultsIn } from "./clients.js";
import { gate, mockModel } from "./mock-model.js";

const boardShows = (home, row) =>
  vi.waitFor(async () => expect((await home.json("watch --once")).chats).toMatchObject([row]), {
    timeout: 60_000,
    interval: 500,
  });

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

test("with --ask-guess, Claude Code is asked, and its guess moves the status line's window", async () => {
  const history = claude("past", { start: Date.now() - 86_400_000 });
  for (let turn = 0; turn < 30; turn++) history.turn(60, 40 + turn * 2);
  const home = liveMachine(history);
  await home.text("setup --yes --ask-guess");
  await home.text("import");
  const guess = gate();
  const answer = gate();
  const heard = [];
  const url = await mockModel((request) => {
    if (!request.tools?.length) return { text: "A title" };
    heard.push(JSON.stringify(request.messages).includes("start your reply with the line"));
    if (resultsIn(request).length > 0) return answer.opened.then(() => ({ text: "Done." }));
    return guess.opened.then(() => ({ said: "ETA ~4m", tool: "Bash", input: { command: "true" } }));
  });
  // An editor drives the client through the same flag as a script does, and says so in this variable.
  // There the client sends a gateway's token, and no API key.
  const editor = { CLAUDE_CODE_ENTRYPOINT: "claude-vscode", ANTHROPIC_AUTH_TOKEN: "made-up" };
  const run = launchClaude(home, url, ["Do it", "--allowedTools", "Bash"], editor);
  run.stdin.end();
  await vi.waitFor(() => expect(heard).toEqual([true]), { timeout: 60_000 });
  await boardShows(home, { state: "working", basis: "calibrated" });
  const [before] = (await home.json("watch --once")).chats;
  guess.open();
  await boardShows(home, {
    state: "working",
    basis: "guess",
    p50_s: expect.toSatisfy((seconds) => seconds > 1.3 * before.p50_s),
  });
  const input = JSON.stringify({ session_id: before.chat });
  // The line prints from the follower's last look.
  await vi.waitFor(
    async () => expect(await home.text("statusline", { input })).toContain("left, with guess"),
    EVENTUALLY,
  );
  answer.open();
  await run.done;

  const headless = launchClaude(home, url, ["Do it again", "--allowedTools", "Bash"]);
  headless.stdin.end();
  await headless.done;
  expect(heard).toEqual([true, true, false, false]);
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
