import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { expect, test } from "vitest";
import { read, SETTINGS } from "../../support/agent-settings.js";
import { claude, codex, machine } from "../../support/machine.js";
import { serverWith } from "../../support/mcp-client.js";

function inProcess(home) {
  const { stdin, stdout } = home.open("mcp");
  // Both ends frame messages alike, and only the server's transport takes streams.
  return new StdioServerTransport(stdout, stdin);
}

test("with too little history the agent is told not to guess", async () => {
  const { call } = await serverWith(3, inProcess);
  expect(await call("nem_estimate")).toMatch(/17 more.*do not guess/s);
});

test("a plan has a line for each task and an end on the clock, and takes a guess for each or none", async () => {
  const { home, call } = await serverWith(1, inProcess);
  for (let day = 1; day <= 25; day++) {
    const start = new Date(Date.UTC(2026, 1, day)).toISOString();
    home.save(claude(`task-${day}`, { start }).turn(0, 300 + 40 * ((7 * day) % 25)));
  }
  const plan = { unit: "chat", prompt: ["add paging", "write its tests"] };
  expect(await call("nem_estimate", plan)).toMatch(
    /^Expect about .*\nThe whole plan.*\n1\. Typically .*\n2\. Typically .*\n.*would end at about \d\d:\d\d.*\n.*tells nem little/,
  );

  const guessed = await call("nem_estimate", { ...plan, guess: ["5m", "40m"] });
  const minutes = [...guessed.matchAll(/^\d\. Typically (\d+)m/gm)].map(([, typical]) => Number(typical));
  expect(minutes[1]).toBeGreaterThan(2 * minutes[0]);
  expect(guessed).not.toContain("tells nem little");
  expect(await call("nem_estimate", { ...plan, guess: "5m" })).toMatch(/^error: .*1 guess for 2 prompts/);
});

test("a chat's timeline names each turn's slowest call, with its wait", async () => {
  const { home, call } = await serverWith(1, inProcess);
  home.save(claude("slow").prompt(0).call(1, "Edit").result(601).reply(1));
  const answer = await call("nem_timeline", { target: "slow" });
  expect(answer).toContain("slowest call: Edit, 10m (at least 10m waiting for approval)");
});

test("a wrong argument is an error with its cause, and the server goes on", async () => {
  const { call } = await serverWith(3, inProcess);
  expect(await call("nem_duration", { target: "apu" })).toMatch(/^error: .*Nearest: api/);
  expect(await call("nem_eta_write", { state: "working", phase: "review", min: 9, max: 2 })).toMatch(/^error: .*above/);
  expect(await call("nem_duration")).toContain("3 finished turns");
});

test("human time says that parallel chats each count", async () => {
  const { call } = await serverWith(3, inProcess);
  expect(await call("nem_duration")).toMatch(/human \w+; parallel chats each count\./);
});

test("an ETA goes to the thread that Codex names in the call, unless the agent names a chat", async () => {
  const { home, client } = await serverWith(3, inProcess);
  const eta = { state: "working", phase: "review", min: 5, max: 9 };
  for (const input of [eta, { ...eta, chat: "named" }])
    await client.callTool({ name: "nem_eta_write", arguments: input, _meta: { threadId: "thread-1" } });
  expect((await home.csv("etas")).map(({ chat }) => chat).sort()).toEqual(["named", "thread-1"]);
});

test("setup allows each of the server's tools in Claude Code", async () => {
  const { home, client } = await serverWith(1, inProcess);
  await home.text("setup --yes");
  const rules = (await client.listTools()).tools.map(({ name }) => `mcp__nem__${name}`);
  expect(JSON.parse(read(home, SETTINGS)).permissions.allow).toEqual(rules);
});

test.each(["nem_duration", "nem_timeline", "nem_profile", "nem_timesheet"])("%s follows a filter", async (tool) => {
  const { call } = await serverWith(3, inProcess);
  const range = { since: "2026-01-01" };
  const whole = await call(tool, range);
  expect(await call(tool, { ...range, branch: "no-such-branch" })).not.toMatch(/^error|\b[1-9]\d* (?:finished )?turns/);
  expect(await call(tool, { ...range, branch: "no-such-branch" })).not.toBe(whole);
});

test("each report takes a client, or some projects", async () => {
  const { home, call } = await serverWith(3, inProcess);
  home.save(claude("other", { cwd: "/code/web" }).turn(3600, 600));
  home.write("nem/config.json", JSON.stringify({ clients: { Acme: ["api"], Birch: ["web"] } }));
  expect(await call("nem_duration", { client: "Birch" })).toContain("1 chat, 1 finished turn");
  expect(await call("nem_duration", { project: ["api"] })).toContain("1 chat, 3 finished turns");
  expect(await call("nem_duration", { project: ["api", "web"] })).toContain("2 chats, 4 finished turns");
  expect(await call("nem_timesheet", { client: "Birch" })).toMatch(/^Birch, .*\nweb: 0\.17 h\n1 entry:/);

  for (const report of ["duration", "timeline", "profile", "compare", "timesheet", "estimate", "status"]) {
    expect(await call(`nem_${report}`, { client: "Acne" }), report).toMatch(/^error: .*Acne.*Acme/s);
    expect(await call(`nem_${report}`, { project: ["apu"] }), report).toMatch(/^error: .*apu.*api/s);
  }
});

test("the status names a chat that has failed, and gives each usage limit with its age", async () => {
  const { home, call } = await serverWith(1, inProcess);
  expect(await call("nem_status")).toMatch(/0 current chats\.\nUsage limits: unknown/);

  const start = "2026-03-20T11:50:00Z";
  const primary = { used_percent: 91, window_minutes: 300, resets_at: Date.parse("2026-03-20T14:00:00Z") / 1000 };
  const counted = { type: "token_count", rate_limits: { primary } };
  home.save(
    claude("failed", { start }).prompt(0).apiError(0),
    codex("finished", { start }).prompt(0).record(60, "event_msg", counted).reply(0),
  );
  const status = await call("nem_status");
  expect(status).toContain("api · claude-code · failed for 10m");
  expect(status).toContain("api · codex · ready for 9m");
  expect(status).toContain("Usage limit of codex, per 5h: 91% used as of 9m ago; resets at 14:00.");
});

test("a client may begin with server/discover", async () => {
  const { stdin, stdout, status } = machine().open("mcp");
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "server/discover", params: { _meta } })}\n`);
  const [answer] = await once(stdout, "data");
  stdin.end();
  await status;
  expect(JSON.parse(answer).result.supportedVersions).toContain("2026-07-28");
});
