/** What an agent's process shows of its chat. Only Linux tells of processes. */

import { existsSync, readlinkSync, rmSync, statfsSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, test } from "vitest";
import { readHookReport } from "../../../src/app/ingest/hook-reports.js";
import { spool } from "../../../src/app/ingest/spool.js";
import { hashKey } from "../../../src/core/hash.js";
import { readMachineName } from "../../../src/platform/processes/inspect.js";
import { openSqlite } from "../../../src/platform/sqlite.js";
import { attach, startAgent, startCodex, startDaemon } from "../../support/agent-processes.js";
import { hook, second, yesterday } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

const isLinux = process.platform === "linux";
const EXT4 = 0xef53;
const TMPFS = 0x01021994;
/** In a container, or on a file system that may be shared, a lock's holder could be out of sight. */
const seesEveryLock =
  isLinux &&
  readlinkSync("/proc/self/ns/pid") === "pid:[4026531836]" &&
  [EXT4, TMPFS].includes(statfsSync(tmpdir()).type);
const board = async (home, seconds) => (await home.at(second(seconds)).json("watch --once")).chats;
const reasons = async (home, seconds) => (await board(home, seconds)).map(({ state, reason }) => `${state} ${reason}`);
const inCall = (id = "held-1") => codex(id).prompt(0).call(1, "exec_command");
const finished = (id = "held-1") => codex(id).prompt(0).reply(5);
const ask = (home, chat, seconds) => hook(home, chat, seconds, "PermissionRequest", { tool_name: "Bash" });

describe.runIf(isLinux)("the process that a hook names", () => {
  const chat = { id: "hooked", path: "nowhere" };

  test.each([
    ["claude", "claude-code"],
    ["codex", "codex"],
    ["gemini", "gemini-cli"],
    ["qwen", "qwen-code"],
    ["copilot", "copilot-cli"],
    ["opencode", "opencode"],
    ["pi", "pi"],
  ])("%s is alive, and has crashed once it is killed in a turn", async (name, source) => {
    const home = machine();
    const agent = startAgent(home, name, { source });
    await agent.hook(chat, 0, "UserPromptSubmit", { before: `sh -c '"$@"; exit 0' sh` });
    expect(await board(home, 5)).toMatchObject([{ source, state: "working", alive: true }]);
    await agent.kill();
    expect(await board(home, 6)).toMatchObject([{ state: "ready", reason: "crashed", alive: false }]);
  });

  test("takes a finished chat with it", async () => {
    const home = machine();
    const agent = startAgent(home, "pi");
    await agent.hook(chat, 0, "UserPromptSubmit");
    await agent.hook(chat, 5, "Stop");
    expect(await reasons(home, 6)).toEqual(["ready done"]);
    await agent.kill();
    expect(await reasons(home, 7)).toEqual([]);
  });

  test("is no wrapper, which ends with the hook", async () => {
    const home = machine();
    await startAgent(home, "pi").hook(chat, 0, "UserPromptSubmit", { before: "timeout 60" });
    expect(await board(home, 5)).toMatchObject([{ state: "working", alive: null }]);
  });

  test("says nothing of a turn that another process began", async () => {
    const resumed = claude().turn(0, 5);
    const home = machine(resumed);
    const agent = startAgent(home, "claude", { source: "claude-code" });
    await agent.hook(resumed, 0, "UserPromptSubmit");
    await agent.kill();
    home.save(resumed.prompt(60).call(1, "Bash"));
    expect(await board(home, 70)).toMatchObject([{ state: "working", alive: null }]);
  });

  test.each([
    ["this machine, where its id is another's by now", () => hashKey(readMachineName()), "ready crashed"],
    ["another machine or container", () => hashKey("elsewhere"), "working null"],
  ])("on %s", async (_, identifyMachine, expected) => {
    const home = machine();
    const agent = { pid: process.pid, startTicks: "1", machine: identifyMachine() };
    const signal = { kind: "signal", says: "prompt", key: 1, ref: 0, atMs: second(0), process: agent };
    spool(home.env.NEM_HOME, "hooks", "report", { chat: "far", source: "pi", cwd: "/code/api", signal });
    expect(await reasons(home, 5)).toEqual([expected]);
  });
});

test("of a silent chat with no process in sight, nem cannot tell, and promises no free time", async () => {
  const home = machine(yesterday(), inCall()).at(second(700));
  expect(await home.json("watch --once")).toMatchObject({ free_s: null, chats: [{ unusual: "silent", alive: null }] });
  expect(await home.text("watch --once")).toContain("cannot tell");
});

describe.runIf(isLinux)("Codex with no daemon", () => {
  async function openAlone(chat) {
    const home = machine(chat);
    const client = startCodex(home, -2, { pane: "%4" });
    await client.open(chat, -1);
    return { home, client };
  }

  test("is alive in its pane, however silent", async () => {
    const { home } = await openAlone(inCall());
    expect(await board(home, 700)).toMatchObject([{ state: "working", unusual: "silent", alive: true, pane: "%4" }]);
    expect(await home.text("watch --once")).not.toContain("cannot tell");
  });

  test.runIf(seesEveryLock)("has crashed once its lock has no holder", async () => {
    const { home, client } = await openAlone(inCall());
    expect(await reasons(home, 5)).toEqual(["working null"]);
    await client.kill();
    expect(await reasons(home, 6)).toEqual(["ready crashed"]);
  });

  test("has not crashed while a process that is not known as Codex holds its lock", async () => {
    const chat = inCall();
    const { home, client } = await openAlone(chat);
    await client.kill();
    const holder = startAgent(home, "stranger");
    await holder.run(
      "mkfifo $HOME/locked; flock $HOME/.codex/thread-writer-locks/*.lock sh -c 'echo > $HOME/locked; sleep 600' & read _ < $HOME/locked",
    );
    expect(await board(home, 6)).toMatchObject([{ state: "working", alive: null }]);
  });

  test.each([
    ["in a turn has crashed", inCall, ["ready crashed"]],
    ["after a turn has ended", finished, []],
    [
      "after a question that stops nothing has ended",
      () => inCall().result(0).call(1, "request_user_input_async").result(0).reply(1),
      [],
    ],
  ])("a chat that loses its lock %s", async (_, build, expected) => {
    const chat = build();
    const { home, client } = await openAlone(chat);
    await client.kill();
    rmSync(home.path(`.codex/thread-writer-locks/${chat.id}.lock`));
    expect(await reasons(home, 10)).toEqual(expected);
  });

  test("a chat of a client that keeps no locks is not taken for gone", async () => {
    const { home } = await openAlone(finished());
    expect(await reasons(home.save(inCall("older")), 10)).toEqual(["ready done", "working null"]);
  });

  test("a request does not outlast its process, although the chat is resumed", async () => {
    const chat = inCall();
    const { home, client } = await openAlone(chat);
    await ask(home, chat, 2);
    await client.kill();
    await startCodex(home, 20).open(chat, 21);
    expect(await reasons(home, 25)).toEqual(["ready interrupted"]);
  });

  test("a chat ends when its client opens another", async () => {
    const { home, client } = await openAlone(finished());
    await client.open(codex("held-2"), 20);
    expect(await reasons(home, 21)).toEqual([]);
    // Codex would have let go of it by now, had the person not come back to it.
    expect(await reasons(home, 120)).toEqual(["ready done"]);
  });
});

describe.runIf(isLinux)("Codex under its daemon", () => {
  /** An older terminal stays open throughout, with a chat that has had no prompt. */
  async function openShared(chat) {
    const home = machine(chat);
    const daemon = startDaemon(home);
    const older = startCodex(home, -60, { pane: "%1" });
    await daemon.open(codex("held-0"), -59);
    const terminal = startCodex(home, -2, { pane: "%2" });
    await daemon.open(chat, -1);
    older.typeAt(-59);
    terminal.typeAt(0);
    await daemon.hook(chat, 0, "UserPromptSubmit");
    return { home, daemon, older, terminal };
  }

  test("a chat is in the pane of its own terminal, and works on without it", async () => {
    const { home, terminal } = await openShared(inCall());
    expect(await board(home, 5)).toMatchObject([{ state: "working", alive: true, pane: "%2" }]);
    await terminal.kill();
    expect(await board(home, 6)).toMatchObject([{ state: "working", alive: true, pane: null }]);
  });

  test("a turn that ends with no terminal is news", async () => {
    const chat = inCall();
    const { home, daemon, terminal } = await openShared(chat);
    await terminal.kill();
    await daemon.hook(chat, 10, "Stop");
    expect(await board(home.save(chat.result(5).reply(4)), 11)).toMatchObject([{ reason: "done", pane: null }]);
  });

  test("a chat that was prompted from no terminal needs none", async () => {
    const chat = finished();
    const { home, daemon, older, terminal } = await openShared(chat);
    await Promise.all([older.kill(), terminal.kill()]);
    await daemon.hook(chat, 20, "UserPromptSubmit");
    await ask(home.save(chat.prompt(15).call(1, "exec_command")), chat, 22);
    expect(await reasons(home, 25)).toEqual(["needs-input permission"]);
  });

  test("a finished chat ends with its own terminal, and with no other", async () => {
    const { home, daemon, older, terminal } = await openShared(finished());
    await daemon.hook(finished(), 5, "Stop");
    await older.kill();
    expect(await reasons(home, 10)).toEqual(["ready done"]);
    await terminal.kill();
    expect(await reasons(home, 11)).toEqual([]);
  });

  test("a request with no terminal has crashed, and stands again after a resume", async () => {
    const chat = inCall();
    const { home, terminal } = await openShared(chat);
    await ask(home, chat, 2);
    await terminal.kill();
    expect(await reasons(home, 10)).toEqual(["ready crashed"]);
    startCodex(home, 20, { pane: "%3" });
    attach(home, chat, 21);
    expect(await board(home, 25)).toMatchObject([{ state: "needs-input", pane: "%3" }]);
  });

  test("a chat has crashed with the daemon", async () => {
    const { home, daemon } = await openShared(inCall());
    await daemon.kill();
    expect(await reasons(home, 5)).toEqual(["ready crashed"]);
  });

  test.each([
    ["its own terminal ends a chat", "terminal", []],
    ["another terminal does not", "older", ["ready done"]],
  ])("`/clear` in %s", async (_, typedIn, expected) => {
    const shared = await openShared(finished());
    shared[typedIn].typeAt(60);
    await shared.daemon.open(codex("held-2"), 60);
    expect(await reasons(shared.home, 61)).toEqual(expected);
  });

  test.each(["kill", "quit"])("the chat of a terminal that has gone by %s is taken for no `/clear`", async (end) => {
    const { home, daemon, terminal } = await openShared(finished());
    terminal.typeAt(58);
    const brief = startCodex(home, 59);
    await daemon.open(codex("held-2"), 60);
    await brief[end](62);
    expect(await reasons(home, 63)).toEqual(["ready done"]);
  });

  test("after `/clear`, the new chat's terminal is the one that was typed in", async () => {
    const { home, daemon, older } = await openShared(finished());
    const next = codex("held-2", { start: second(70) }).prompt(0);
    await daemon.open(next, 60);
    older.typeAt(70);
    await daemon.hook(next, 70, "SessionStart");
    expect((await board(home.save(next), 72)).find(({ chat }) => chat === next.id)).toMatchObject({ pane: "%1" });
  });

  describe("a request", () => {
    const variables = (thread, call = "a") => `CODEX_THREAD_ID=${thread} CODEX_TOOL_CALL_ID=${call}`;
    /** The command has taken on its name and its environment once it has written to the pipe. */
    const command = (settings, shell = "sh") =>
      `mkfifo $HOME/began; ${settings} ${shell} -c 'echo > $HOME/began; sleep 600; true' & read _ < $HOME/began; rm $HOME/began`;

    test.each([
      ["is approved once its command runs", variables("held-1"), "sh", 30, "working null"],
      ["stands while another chat's command runs", variables("held-0"), "sh", 30, "needs-input permission"],
      ["stands while a command runs in the sandbox", variables("held-1"), "$HOME/bwrap", 30, "needs-input permission"],
      ["stands while a command runs that began with it", variables("held-1"), "sh", 2.2, "needs-input permission"],
    ])("%s", async (_, settings, shell, seconds, expected) => {
      const chat = inCall();
      const { home, daemon } = await openShared(chat);
      symlinkSync("/bin/sh", home.path("bwrap"));
      await ask(home, chat, 2);
      await daemon.run(command(settings, shell));
      expect(await reasons(home, seconds)).toEqual([expected]);
    });

    test("stands until the second of two is approved", async () => {
      const chat = inCall();
      const { home, daemon } = await openShared(chat);
      for (const seconds of [2, 2.1]) await ask(home, chat, seconds);
      await daemon.run(command(variables("held-1", "a")));
      expect(await reasons(home, 60)).toEqual(["needs-input permission"]);
      await daemon.run(command(variables("held-1", "b")));
      expect(await reasons(home, 60)).toEqual(["working null"]);
    });

    test("is approved once Codex's log says so of this chat and this turn", async () => {
      const chat = inCall();
      const { home } = await openShared(chat);
      await ask(home, chat, 2);
      const logAnswer = (thread, seconds) => {
        const log = openSqlite(home.path(".codex/logs_2.sqlite"), {});
        log.exec("create table if not exists logs (ts, ts_nanos, target, feedback_log_body, thread_id)");
        log
          .prepare("insert into logs values (?, 0, 'codex_core::session::handlers', ?, ?)")
          .run(second(seconds) / 1000, 'Submission op=ExecApproval { id: "a", decision: approved }', thread);
        log.close();
      };
      logAnswer("held-0", 4);
      logAnswer("held-1", -30);
      expect(await reasons(home, 10)).toEqual(["needs-input permission"]);
      logAnswer("held-1", 4);
      expect(await reasons(home, 10)).toEqual(["working null"]);
    });
  });
});

test.each([
  ["exec", false],
  ["cli", true],
  ["vscode", true],
])("every hook of a Codex chat from %s tells whether it is attended", (source, isAttended) => {
  const chat = codex("thread-1", { header: { source } });
  const home = machine(chat);
  const start = { atMs: second(0), nonce: "1", source: undefined };
  const report = (hook_event_name, transcript_path) =>
    readHookReport(
      { session_id: chat.id, turn_id: "t", transcript_path, hook_event_name },
      { home: home.home, variables: {} },
      start,
    );
  for (const event of ["SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "SessionEnd"])
    expect(report(event, home.path(chat.path))).toMatchObject({ isAttended });
});

test.runIf(isLinux)("`codex exec` leaves no follower, also in a chat that a terminal began", async () => {
  const chat = finished();
  const home = machine(chat);
  const agent = startAgent(home, "codex", { args: ["exec", "resume"] });
  await agent.hook(chat, 10, "Stop", { before: "NEM_NOW=" });
  // A hook makes this folder before it starts a follower.
  expect(existsSync(home.path("nem/follower"))).toBe(false);
  expect(existsSync(home.store)).toBe(true);
});

describe("Claude Code's status file", () => {
  const says = (home, status, seconds, more = {}) =>
    home.write(
      `.claude/sessions/${process.pid}.json`,
      JSON.stringify({ sessionId: "chat-1", status, statusUpdatedAt: second(seconds), ...more }),
    );
  const since = (seconds) => new Date(second(seconds)).toISOString();

  test("and two hooks tell of one request, with one start", async () => {
    const chat = claude().prompt(0).call(1, "Bash");
    const home = machine(chat);
    const request = [{ state: "needs-input", reason: "permission", tool: "Bash", since: since(2) }];
    says(home, "waiting", 2);
    expect(await board(home, 2)).toMatchObject(request);
    await ask(home, chat, 2.1);
    expect(await board(home, 3)).toMatchObject(request);
    await hook(home, chat, 8, "Notification", { notification_type: "permission_prompt" });
    expect(await board(home, 9)).toMatchObject(request);
  });

  test("tells of an approval, whatever ends meanwhile, and of the next request as a new one", async () => {
    const chat = claude().prompt(0).call(1, "Bash").call(0, "Read");
    const home = machine(chat);
    await ask(home, chat, 2);
    says(home, "busy", 4);
    await hook(home.save(chat.result(5)), chat, 6, "PostToolUse", { tool_name: "Read" });
    expect(await reasons(home, 7)).toEqual(["working null"]);
    says(home, "waiting", 9);
    await hook(home, chat, 9.1, "PermissionRequest", { tool_name: "Edit" });
    expect(await board(home, 10)).toMatchObject([{ state: "needs-input", tool: "Edit", since: since(9) }]);
  });

  test("tells a question from a request for permission", async () => {
    const home = machine(claude().prompt(0));
    says(home, "waiting", 2, { waitingFor: "input needed" });
    expect(await board(home, 3)).toMatchObject([{ reason: "question", tool: null }]);
  });
});

describe("a compaction is busy", () => {
  test("between turns, and leaves the chat as it was", async () => {
    const chat = claude().turn(0, 5);
    const home = machine(chat);
    const before = await board(home, 10);
    await hook(home, chat, 20, "PreCompact", { trigger: "manual" });
    await hook(home, chat, 25, "SubagentStop", { agent_id: "summary" });
    expect(await reasons(home, 26)).toEqual(["working null"]);
    await hook(home, chat, 30, "SessionStart", { source: "compact" });
    expect(await board(home, 31)).toMatchObject([{ state: "ready", reason: "done", since: before[0].since }]);
  });

  test("in a turn, which goes on after it", async () => {
    const chat = claude().prompt(0).tool(1, "Read");
    const home = machine(chat);
    await hook(home, chat, 5, "PreCompact", { trigger: "auto" });
    expect(await reasons(home, 6)).toEqual(["working null"]);
    await hook(home, chat, 30, "SessionStart", { source: "compact" });
    expect(await reasons(home, 31)).toEqual(["working null"]);
  });

  test("before a prompt of Codex is recorded, and its turn is still a typed one", async () => {
    const chat = finished().begin(10, "user").summarize(20);
    const home = machine(chat);
    expect(await reasons(home, 36)).toEqual(["working null"]);
    expect(await home.save(chat.said(1, "go on").reply(9)).at(second(60)).turns()).toEqual([
      "prompt done 5",
      "prompt done 30",
    ]);
  });

  test("in Codex, by its rollout alone", async () => {
    expect(await reasons(machine(finished().begin(10)), 20)).toEqual(["working null"]);
  });
});
