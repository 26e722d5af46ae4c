import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { hook, second } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

const board = async (home, seconds) => (await home.at(second(seconds)).json("watch --once")).chats;
const reasons = async (home, seconds) => (await board(home, seconds)).map(({ state, reason }) => `${state} ${reason}`);

test.each([
  ["ready done", claude().turn(0, 5)],
  ["ready interrupted", claude().prompt(0).call(1, "Bash").interrupt(3)],
  ["ready error", claude().prompt(0).apiError(3)],
  ["needs-input question", claude().prompt(0).call(1, "AskUserQuestion")],
  ["waiting subagent", claude().prompt(0).launchSubagent(1, "a").reply(1)],
  ["working null", claude().prompt(0).call(1, "Bash")],
])("the board says %s", async (expected, chat) => {
  expect(await reasons(machine(chat), 10)).toEqual([expected]);
});

describe("nobody is needed by", () => {
  test("a chat that was only opened", async () => {
    const home = machine();
    await hook(home, claude(), 0, "SessionStart", { source: "startup" });
    expect(await reasons(home, 5)).toEqual([]);
  });

  test("a headless run that has finished", async () => {
    const exec = codex("exec", { header: { source: "exec" } })
      .prompt(0)
      .reply(5);
    expect(await reasons(machine(claude("run", { headless: true }).turn(0, 5), exec), 10)).toEqual([]);
  });

  test.each([
    ["auto_review", "working null"],
    ["user", "needs-input permission"],
  ])("a request, unless they review it: %s", async (approvals_reviewer, expected) => {
    const chat = codex()
      .begin(0)
      .record(0, "turn_context", { approvals_reviewer })
      .said(0, "go")
      .call(1, "exec_command");
    const home = machine(chat);
    await hook(home, chat, 2, "PermissionRequest", { tool_name: "Bash" });
    expect(await reasons(home, 5)).toEqual([expected]);
  });

  test("a child that fires its own Stop", async () => {
    const source = { subagent: { thread_spawn: { parent_thread_id: "parent" } } };
    const child = codex("child", { start: second(2), header: { source } })
      .prompt(0)
      .reply(5);
    const home = machine(codex("parent").prompt(0).call(1, "wait_agent"), child);
    await hook(home, child, 7, "Stop");
    expect(await board(home, 8)).toMatchObject([{ chat: "parent", state: "working" }]);
  });
});

describe("somebody is needed", () => {
  test("until both of two requests are settled", async () => {
    const chat = claude().prompt(0).call(1, "Agent");
    const home = machine(chat);
    for (const agent_id of ["a", "b"]) await hook(home, chat, 5, "PermissionRequest", { tool_name: "Bash", agent_id });
    await hook(home, chat, 10, "PostToolUse", { tool_name: "Bash", agent_id: "b" });
    expect(await reasons(home, 11)).toEqual(["needs-input permission"]);
    await hook(home, chat, 20, "PostToolUse", { tool_name: "Bash", agent_id: "a" });
    expect(await reasons(home, 21)).toEqual(["working null"]);
  });

  test("while a parallel call ends and the one that asked is still open", async () => {
    const chat = claude().prompt(0).call(1, "Bash").call(0, "Read");
    const home = machine(chat);
    await hook(home, chat, 1, "PermissionRequest", { tool_name: "Bash" });
    await hook(home.save(chat.result(2)), chat, 3, "PostToolUse", { tool_name: "Read" });
    expect(await reasons(home, 5)).toEqual(["needs-input permission"]);
  });

  test("by no question that was answered, though the reply was interrupted before it began", async () => {
    const chat = claude().prompt(0).call(1, "AskUserQuestion").result(5).interrupt(1);
    expect(await reasons(machine(chat), 15)).toEqual(["ready interrupted"]);
  });

  test("by a question that does not block, until it is answered", async () => {
    const chat = codex().prompt(0).call(1, "request_user_input_async").result(0).call(1, "exec_command");
    const home = machine(chat);
    expect(await reasons(home, 5)).toEqual(["needs-input question"]);
    expect(await reasons(home.save(chat.said(8, "the second one")), 15)).toEqual(["working null"]);
  });
});

describe("a client's status file", () => {
  const leftBy = (status) => {
    const home = machine(claude().prompt(0).call(1, "Bash"));
    const file = { sessionId: "chat-1", status: "busy", statusUpdatedAt: second(0), ...status };
    home.write(`.claude/sessions/${status.pid}.json`, JSON.stringify(file));
    return home;
  };
  const gone = spawnSync(process.execPath, ["-v"]).pid;

  test("shows a crash once its process has gone", async () => {
    expect(await reasons(leftBy({ pid: process.pid }), 60)).toEqual(["working null"]);
    expect(await reasons(leftBy({ pid: gone }), 60)).toEqual(["ready crashed"]);
  });

  const busyAfterTyping = (chat, display, busySinceS) => {
    const home = machine(chat);
    const file = { sessionId: "chat-1", status: "busy", statusUpdatedAt: second(busySinceS) };
    home.write(`.claude/sessions/${process.pid}.json`, JSON.stringify(file));
    const typed = [
      { display, timestamp: second(29), sessionId: "chat-1" },
      { display: "!ls", timestamp: second(29.5), sessionId: "another" },
    ];
    home.write(".claude/history.jsonl", typed.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
    return home;
  };

  test("shows no work during the person's own command, until the model answers it", async () => {
    const chat = claude().turn(0, 10);
    const home = busyAfterTyping(chat, "!npm test", 30);
    expect(await reasons(home, 60)).toEqual(["ready done"]);
    expect(await reasons(home.save(chat.typedShell(19, 40)), 70)).toEqual(["working null"]);
    expect(await reasons(home.save(chat.reply(5)), 80)).toEqual(["ready done"]);
  });

  test.each([
    ["a slash command", "/compact", 30],
    ["a turn that began long after such a command", "!npm test", 50],
  ])("shows work during %s", async (_, display, busySinceS) => {
    expect(await reasons(busyAfterTyping(claude().turn(0, 10), display, busySinceS), 60)).toEqual(["working null"]);
  });

  test("shows none if it was written in a container", async () => {
    expect(await reasons(leftBy({ pid: gone, pidDomain: "linux:other:pid:[1]" }), 60)).toEqual(["working null"]);
  });
});

describe("a chat at its usage limit", () => {
  const message = {
    model: "<synthetic>",
    content: [{ type: "text", text: "You've hit your limit · resets 5pm (Europe/Madrid)" }],
  };
  const error = {
    type: "error",
    codex_error_info: "usage_limit_exceeded",
    message: "Usage limit. Try again in 6 hours.",
  };

  test.each([
    [
      "Claude Code",
      claude().prompt(0).record(0, { message, type: "assistant" }, { isApiErrorMessage: true, error: "rate_limit" }),
    ],
    [
      "headless Codex",
      codex("exec", { header: { source: "exec" } })
        .prompt(0)
        .call(0, "exec_command")
        .result(0)
        .record(0, "event_msg", error)
        .end(0),
    ],
    ["Codex", codex().prompt(0).record(0, "event_msg", error).end(0)],
  ])("says when it resets, and stays on the board until then: %s", async (_, chat) => {
    const home = machine(chat);
    expect(await board(home, 5 * 3600)).toMatchObject([
      { state: "ready", reason: "limit", resets_at: "2026-03-09T16:00:00.000Z" },
    ]);
    expect(await home.text("watch --once")).toMatch(/limit.*16:00/);
  });
});
