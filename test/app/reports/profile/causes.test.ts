import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { linesOf } from "../../../../fixtures/builders/log.js";
import { copilotRecords } from "../../../../fixtures/builders/others.js";
import { hook, second } from "../../../support/board.js";
import { claude, codex, machine } from "../../../support/machine.js";
import { withFile } from "../../../support/other-agents.js";

const CAUSES = "approval_s retries_s compaction_s hooks_s subagents_s tools_s model_s unknown_s".split(" ");

/** The causes that took any time, without their `_s`. */
async function causesOf(home) {
  const { total } = await home.json("profile");
  const named = [...CAUSES, "approval_inferred_s", "hooks_outside_s"].filter((key) => total[key] > 0);
  return Object.fromEntries(named.map((key) => [key.slice(0, -2), total[key]]));
}

const asked = (options) => claude("chat-1", options).prompt(0);
const resultOf = (chat, call, seconds, more) =>
  chat.user(seconds, [{ tool_use_id: chat.records.at(call).message.content[0].id, type: "tool_result" }], more);
const hookRow = (chat, seconds, hookEvent, durationMs, toolUseID) =>
  chat.record(seconds, { type: "attachment", attachment: { type: "hook_success", hookEvent, durationMs, toolUseID } });

describe("in Claude Code", () => {
  const parallel = asked().call(2, "Bash").call(0, "Bash");
  const queued = asked().call(2, "Edit").call(0, "Bash", { command: "npm test" });
  const begunLate = asked().call(2, "Bash");
  const progress = { type: "bash_progress", elapsedTimeSeconds: 3 };
  begunLate.record(43, {
    type: "progress",
    data: progress,
    parentToolUseID: begunLate.records[1].message.content[0].id,
  });

  test.each([
    ["calls in parallel count once", resultOf(parallel.result(10), -3, 20).reply(3), { model: 5, tools: 30 }],
    [
      "a slow edit waited",
      asked().tool(601, "Edit").reply(2),
      { model: 3, tools: 1, approval: 600, approval_inferred: 600 },
    ],
    ["but not one of a few seconds", asked().tool(9, "Edit").reply(2), { model: 3, tools: 9 }],
    ["nor a slow fetch", asked().tool(90, "WebFetch").reply(2), { model: 3, tools: 90 }],
    [
      "nor one in a headless run",
      asked({ headless: true }).tool(601, "Edit").reply(2),
      { model: 3, tools: 1, unknown: 600 },
    ],
    [
      "a command cannot outlast its limit",
      asked().tool(420, "Bash").reply(2),
      { model: 3, tools: 120, approval: 300, approval_inferred: 300 },
    ],
    [
      "a command does not run beside an edit",
      resultOf(queued, -2, 61).result(20).reply(3),
      { model: 5, tools: 21, approval: 60, approval_inferred: 60 },
    ],
    [
      "progress shows when a command began",
      begunLate.result(7).reply(3),
      { model: 5, tools: 10, approval: 40, approval_inferred: 40 },
    ],
    [
      "an edit is no wait while the model writes on",
      resultOf(asked().call(2, "Edit").call(60, "Write").result(0), -3, 0).reply(3),
      { model: 64, tools: 1 },
    ],
    [
      "a retry has its failed request and its back-off",
      asked().system(4, "api_error", { retryInMs: 6000 }).reply(9),
      { retries: 10, model: 3 },
    ],
    [
      "and so has one that only two requests show",
      asked().record(0, { type: "api-request" }).record(8, { type: "api-request" }).reply(3),
      { retries: 8, model: 3 },
    ],
    [
      "compaction",
      asked()
        .system(31, "compact_boundary", { compactMetadata: { durationMs: 30_000 } })
        .reply(2),
      { compaction: 30, model: 3 },
    ],
    [
      "compaction of no stated length",
      asked().tool(1, "Read").system(30, "compact_boundary").reply(2),
      { compaction: 30, tools: 1, model: 3 },
    ],
    [
      "a hook outranks its call",
      hookRow(asked().call(1, "Bash"), 5, "PreToolUse", 5000).result(3).reply(2),
      { hooks: 5, tools: 3, model: 3 },
    ],
    [
      "the last Stop hook lies outside",
      asked()
        .reply(5)
        .system(40, "stop_hook_summary", { hookInfos: [{ durationMs: 9 }, { durationMs: 40_000 }] }),
      { model: 5, hooks_outside: 40 },
    ],
    ["a subagent", asked().tool(90, "Agent").reply(2), { subagents: 90, model: 3 }],
    [
      "one in the background",
      asked().launchSubagent(1, "a").reply(2).notification(88, "a").reply(2),
      { subagents: 90, model: 3 },
    ],
    ["a silence too long for the model", asked().reply(1500), { unknown: 1500 }],
  ])("%s", async (_, chat, expected) => {
    expect(await causesOf(machine(chat))).toEqual(expected);
  });

  describe("a marked wait leaves out a PreToolUse hook", () => {
    function approved(hasRow) {
      const chat = asked().call(1, "Bash");
      const { id } = chat.records[1].message.content[0];
      if (hasRow) hookRow(chat, 2, "PreToolUse", 2000, id);
      chat.record(hasRow ? 15 : 17, { type: "call-started", toolUseId: id });
      return resultOf(chat, 1, 3, { permissionDecision: { source: "user_temporary" } }).reply(1);
    }

    test("that has a row", async () => {
      const home = machine(approved(true));
      expect(await causesOf(home)).toEqual({ hooks: 2, approval: 15, tools: 3, model: 2 });
      expect(await home.csv("turns")).toMatchObject([{ blocked_s: "15" }]);
    });

    test("that is silent, if nem's own hook saw the request", async () => {
      const chat = approved(false);
      const home = machine(approved(false));
      await hook(home, chat, 3, "PermissionRequest", { tool_name: "Bash" });
      await hook(home, chat, 21, "PostToolUse", { tool_name: "Bash", duration_ms: 3000 });
      expect(await home.csv("turns")).toMatchObject([{ blocked_s: "15", approval_s: "15", approval_inferred_s: "0" }]);
    });
  });

  test("an inferred wait is no blocked_s, and is not charged to its tool", async () => {
    const home = machine(asked().tool(601, "Edit").tool(30, "Bash").reply(2));
    expect(await home.csv("turns")).toMatchObject([{ blocked_s: "", approval_s: "600" }]);
    const { groups } = await home.json("stats --by tool");
    expect(groups.map(({ key, agent_s }) => [key, agent_s])).toEqual([
      ["Bash", 30],
      ["Edit", 0],
    ]);
    expect(await home.text("profile")).toMatch(/Approval +at least 10m/);
  });
});

describe("in Codex", () => {
  test("a command's item measures the wait", async () => {
    const chat = codex().prompt(0).call(2, "exec_command", { cmd: "make" });
    const item = { type: "CommandExecution", id: chat.records.at(-1).payload.call_id, duration: { secs: 3, nanos: 0 } };
    chat.record(18, "event_msg", {
      type: "item_completed",
      item,
      started_at_ms: second(2),
      completed_at_ms: second(20),
    });
    const home = machine(chat.result(0, "Wall time: 3.0 seconds").reply(2));
    expect(await causesOf(home)).toEqual({ approval: 15, tools: 3, model: 4 });
    expect(await home.csv("turns")).toMatchObject([{ blocked_s: "15" }]);
  });

  test("an older rollout's wall time shows one", async () => {
    const chat = codex().prompt(0).call(2, "shell_command").result(63, "Exit code: 0\nWall time: 3 seconds").reply(2);
    expect(await causesOf(machine(chat))).toEqual({ approval: 60, approval_inferred: 60, tools: 3, model: 4 });
  });

  test("polls count for the command that they wait for", async () => {
    const chat = codex()
      .prompt(0)
      .call(1, "exec_command", { cmd: "cargo test" })
      .result(10, "Process running with session ID 7");
    chat.call(1, "write_stdin", { session_id: 7 }).result(30).reply(1);
    expect((await machine(chat).json("profile")).commands).toEqual([
      { command: "cargo test", calls: 1, untimed: 0, total_s: 40, p50_s: 40, p90_s: 40 },
    ]);
  });
});

test("Copilot's marks measure the wait", async () => {
  const home = withFile(".copilot/session-state/1/events.jsonl", linesOf(...copilotRecords()));
  expect(await causesOf(home)).toEqual({ approval: 4, tools: 5, model: 16 });
});

test("a table shows no causes", async () => {
  const home = withFile(
    "chats.csv",
    "chat,role,timestamp\na,user,2026-03-09T10:00:00Z\na,assistant,2026-03-09T10:00:30Z\n",
  );
  await home.text("import chats.csv");
  expect(await causesOf(home)).toEqual({ unknown: 30 });
});

test("the causes add up to agent time under any caps, range, zone and grouping", async () => {
  const steps = [
    (chat, seconds) => chat.turn(seconds, seconds / 3),
    (chat, seconds) =>
      chat
        .prompt(9)
        .tool(seconds, "Edit")
        .tool(seconds / 2, "Bash")
        .reply(2),
    (chat, seconds) =>
      chat.prompt(9).system(3, "api_error", { retryInMs: 5000 }).call(seconds, "Read").interrupt(seconds),
    (chat, seconds) => chat.prompt(9).launchSubagent(1, "a").reply(1).notification(seconds, "a").reply(3),
    (chat, seconds) =>
      chat
        .prompt(-seconds / 9)
        .system(seconds, "compact_boundary")
        .reply(4),
  ];
  const life = fc.array(fc.tuple(fc.constantFrom(...steps), fc.integer({ min: 1, max: 9000 })), {
    minLength: 4,
    maxLength: 10,
  });
  const options = fc.record(
    {
      "work-cap": fc.integer({ min: 1, max: 9000 }).map((cap) => `${cap}s`),
      since: fc.nat(9000).map((at) => new Date(second(at)).toISOString()),
      until: fc.nat(30_000).map((at) => new Date(second(9001 + at)).toISOString()),
      tz: fc.constantFrom("Asia/Kathmandu", "Pacific/Auckland", "Pacific/Honolulu"),
      by: fc.constantFrom("day", "chat", "tool", "phase", "model"),
    },
    { requiredKeys: ["by", "tz"] },
  );
  await fc.assert(
    fc.asyncProperty(life, options, async (lived, chosen) => {
      const mate = claude("chat-1", { agent: "mate", start: second(5) })
        .prompt(0)
        .tool(3000, "Bash")
        .reply(1);
      const home = machine(
        lived.reduce((chat, [step, seconds]) => step(chat, seconds), claude()),
        mate,
      );
      const flags = Object.entries(chosen)
        .map(([name, value]) => `--${name} ${value}`)
        .join(" ");
      const profile = await home.json(`profile ${flags}`);
      const stats = await home.json(`stats ${flags}`);
      const added = (rows, keys) => rows.flatMap((row) => keys.map((key) => row[key])).reduce((a, b) => a + b, 0);
      expect(added([profile.total], CAUSES)).toBeCloseTo(stats.total.agent_s, 2);
      // The tools' rows hold the time of calls alone.
      if (chosen.by !== "tool") expect(added(profile.groups, CAUSES)).toBeCloseTo(stats.total.agent_s, 2);
      for (const group of profile.groups)
        expect(added([group], CAUSES)).toBeCloseTo(stats.groups.find(({ key }) => key === group.key).agent_s, 2);
    }),
    { numRuns: 30 },
  );
});
