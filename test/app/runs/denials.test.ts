import { describe, expect, test } from "vitest";
import { linesOf, resultOf, streamOf } from "../../../fixtures/builders/log.js";
import { hook, START } from "../../support/board.js";
import { headless, kinds, withLogs } from "../../support/headless-runs.js";
import { claude, codex, machine } from "../../support/machine.js";

const OK = [];
const CONFIRMED = ["denied confirmed"];
const LIKELY = ["denied likely"];
const SANDBOX = ["sandbox confirmed"];

const denied = (chat, tool, input = {}) =>
  chat.call(1, tool, input).outcome(0, { failed: true, content: `Claude requested permissions to use ${tool}` });
const deniedWrite = () => denied(headless(), "Write");
const deniedCommand = (command = "make deploy") => denied(headless(), "Bash", { command });
const ran = (chat, command) => chat.shell(1, command, "ok");

test.each([
  ["a Write, and then reads", ran(deniedWrite().tool(1, "Read"), "git status"), CONFIRMED],
  ["a Write, and then tests", ran(deniedWrite(), "npm test"), CONFIRMED],
  ["a Write, and then delegates", deniedWrite().tool(1, "Agent"), CONFIRMED],
  ["a Write, and then fails to edit", deniedWrite().call(1, "Edit").outcome(1, { failed: true }), CONFIRMED],
  ["a Write, and then runs a script", ran(deniedWrite(), "python fix.py"), LIKELY],
  ["a Write, and then edits", deniedWrite().tool(1, "Edit"), OK],
  ["a Write, and then commits", deniedWrite().commit(1, "1a2b3c4"), OK],
  ["a Write, and then writes from the shell", ran(deniedWrite(), "sed s/a/b/ in > out"), OK],
  ["a Write and a Read, and then reads", denied(deniedWrite(), "Read").tool(1, "Read"), CONFIRMED],
  ["a Write after an edit", denied(headless().tool(1, "Edit"), "Write"), LIKELY],
  ["a command, and then lists files", ran(deniedCommand(), "ls -la | head"), CONFIRMED],
  ["a command, and then runs another", ran(deniedCommand(), "cat a && python fix.py"), OK],
  ["a command that only reads", deniedCommand("cat /etc/hosts"), LIKELY],
  ["a fetch", denied(headless(), "WebFetch").tool(1, "Read"), LIKELY],
  ["a fetch, and then makes another", denied(headless(), "WebFetch").tool(1, "WebFetch"), OK],
])("a run that is denied %s", async (_, chat, expected) => {
  expect(await kinds(machine(chat.reply(1).exit(1, 1)))).toEqual(expected);
});

describe("a subagent's denial", () => {
  const subagent = () => claude("run-1", { agent: "a1", start: START + 2000 }).prompt(0);
  const blocked = () => denied(subagent(), "Bash", { command: "make" });
  const foreground = () => headless().call(1, "Agent").result(20, { status: "completed", agentId: "a1" });
  const background = () => headless().launchSubagent(1, "a1").reply(1).notification(20, "a1");

  test.each([
    ["foreground", foreground],
    ["background", background],
  ])("in the %s is its run's, until either of them edits", async (_, parent) => {
    expect(await kinds(machine(parent().reply(1), blocked().reply(1)))).toEqual(CONFIRMED);
    expect(await kinds(machine(parent().reply(1), blocked().tool(1, "Edit").reply(1)))).toEqual(OK);
    expect(await kinds(machine(parent().tool(1, "Edit").reply(1), blocked().reply(1)))).toEqual(OK);
  });

  test("is no stall while the main agent has yet to reply", async () => {
    expect(await kinds(machine(background(), blocked().reply(1)).at(START + 30_000))).toEqual(OK);
  });

  test("counts although the notification of the subagent's end was lost", async () => {
    const unnotified = () => headless().launchSubagent(1, "a1").reply(1).exit(20, 1);
    expect(await kinds(machine(unnotified(), blocked().reply(1)))).toEqual(LIKELY);
    expect(await kinds(machine(unnotified(), blocked().tool(1, "Edit").reply(1)))).toEqual(OK);
    expect(await kinds(machine(unnotified(), blocked().call(1, "Read")))).toEqual(["killed-background confirmed"]);
  });

  test("counts when its file comes later, and only for its own run", async () => {
    const home = machine(foreground().reply(1).exit(1, 1).prompt(60).reply(1).exit(1, 2));
    expect(await kinds(home)).toEqual(OK);
    const late = blocked().reply(1);
    home.write(late.path, linesOf(...late.records));
    await home.text("import");
    const { runs } = await home.json("runs");
    const oldestFirst = runs.toSorted((a, b) => a.started_at.localeCompare(b.started_at));
    expect(oldestFirst.map(({ verdict }) => verdict)).toEqual(["denied", "ok"]);
  });

  test.each([[true], [false]])("shows in a log (with times: %s)", async (isTimed) => {
    const kindsInLog = async (parent) => {
      const [init, call, ...rest] = streamOf(parent.reply(1), isTimed);
      const inner = streamOf(blocked(), isTimed)
        .slice(1)
        .map((record) => ({ ...record, parent_tool_use_id: call.message.content[0].id }));
      return kinds(await withLogs({ "run.log": linesOf(init, call, ...inner, ...rest, resultOf("run-1")) }));
    };
    expect(await kindsInLog(foreground())).toEqual(CONFIRMED);
    expect(await kindsInLog(foreground().tool(1, "Edit"))).toEqual(OK);
  });
});

describe("from hooks alone", () => {
  const bash = (event, command, agent_id) => [event, { tool_name: "Bash", tool_input: { command }, agent_id }];
  const edit = (event, agent_id) => [event, { tool_name: "Edit", agent_id }];
  const request = bash("PermissionRequest", "make");
  const subagentRequest = bash("PermissionRequest", "make", "a1");

  test.each([
    ["a read recovers nothing", [request, bash("PostToolUse", "cat a")], CONFIRMED],
    ["nor does a failed edit", [request, edit("PostToolUseFailure")], CONFIRMED],
    ["another command recovers", [request, bash("PostToolUse", "sleep 1; echo built")], OK],
    ["a request may be granted", [bash("PermissionRequest", "cat a"), bash("PostToolUse", "cat a")], OK],
    ["auto mode's denial counts", [bash("PermissionDenied", "make")], CONFIRMED],
    ["a subagent's denial counts", [subagentRequest, ["PostToolUse", { tool_name: "Agent" }]], CONFIRMED],
    ["a subagent's edit recovers", [subagentRequest, edit("PostToolUse", "a1")], OK],
  ])("%s", async (_, steps, expected) => {
    const home = machine();
    const chat = headless();
    for (const [second, [event, more]] of [["UserPromptSubmit"], ...steps, ["Stop"], ["SessionEnd"]].entries())
      await hook(home, chat, second, event, more, { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" });
    expect(await kinds(home)).toEqual(expected);
  });
});

describe("Codex", () => {
  const REFUSAL = "bash: out.txt: Read-only file system\n";
  const exec = (type = "read-only") =>
    codex("run-1", { header: { source: "exec" } })
      .prompt(0)
      .record(0, "turn_context", { sandbox_policy: { type } });
  const exited = (status, output) => `Process exited with code ${status}\nOutput:\n${output}`;
  const command = (chat, cmd, status, output = "") =>
    chat.call(1, "exec_command", { cmd }).result(1, exited(status, output));
  const refused = (chat = exec()) => command(chat, "echo ok > out.txt", 1, REFUSAL);
  const polled = (first, last) =>
    exec()
      .call(1, "exec_command", { cmd: "make && touch out.txt" })
      .result(1, `Process running with session ID 7\nOutput:\n${first}`)
      .call(1, "write_stdin", { session_id: 7 })
      .result(1, last);
  const script = (chat, ...commands) =>
    chat.script(1, commands.map((cmd) => `text(await tools.exec_command({cmd: "${cmd}"}))`).join("\n"));
  const printed = (...results) =>
    results.map(([exit_code, output]) => JSON.stringify({ exit_code, output })).join("\n");
  const failedItem = { type: "CommandExecution", exit_code: 1, aggregated_output: REFUSAL };

  test.each([
    ["a refused command", refused(), SANDBOX],
    ["a refusal late in the output", command(exec(), "make", 2, "cc a.c\n".repeat(500) + REFUSAL), SANDBOX],
    ["a test that cannot write its cache", command(exec(), "npm test", 1, "EROFS: read-only file system"), SANDBOX],
    ["a refusal, and a read", command(refused(), "ls", 0), SANDBOX],
    ["a refusal, and another command", command(refused(), "make", 0), OK],
    ["a refusal after an edit", refused(command(exec("workspace-write"), "touch a", 0)), ["sandbox likely"]],
    ["no sandbox", refused(exec("danger-full-access")), OK],
    ["a success that prints a failure", command(exec(), "./logs", 0, exited(1, REFUSAL)), OK],
    ["a failed read of the message", command(exec(), "cat deploy.log missing", 1, REFUSAL), OK],
    ["a refusal in a poll", polled("", exited(1, REFUSAL)), SANDBOX],
    ["a refusal before the last poll", polled(REFUSAL, exited(1, "")), SANDBOX],
    ["a warning before the last poll", polled(REFUSAL, exited(0, "")), OK],
    ["a polled refusal, and another command", command(polled("", exited(1, REFUSAL)), "make", 0), OK],
    ["a refusal in a script", script(exec(), "ls", "make").scriptEnds(1, printed([0, "a"], [1, REFUSAL])), SANDBOX],
    [
      "a script that reads the message, and fails otherwise",
      script(exec(), "cat log", "make").scriptEnds(1, printed([0, REFUSAL], [1, "error"])),
      OK,
    ],
    ["a script that prints no status", script(exec(), "touch out.txt").scriptEnds(1, REFUSAL), SANDBOX],
    [
      "a script that prints nothing",
      script(exec(), "make").record(1, "event_msg", { type: "item_completed", item: failedItem }).scriptEnds(0, ""),
      SANDBOX,
    ],
    ["a refusal, and a script that reads", script(refused(), "ls", "cat a").scriptEnds(1), SANDBOX],
    [
      "a refused patch",
      exec().call(1, "apply_patch").result(0, "patch rejected: writing is blocked by read-only sandbox"),
      SANDBOX,
    ],
  ])("with %s", async (_, chat, expected) => {
    expect(await kinds(machine(chat.reply(1)))).toEqual(expected);
  });

  test.each([
    [`/bin/bash -lc "rg 'a|b' src"`, CONFIRMED],
    ["/bin/bash -lc 'cat a && python fix.py'", OK],
  ])("in a log, a declined command is followed by %s", async (line, expected) => {
    const item = (id, more) => ({ type: "item.completed", item: { id, type: "command_execution", ...more } });
    const log = linesOf(
      { type: "thread.started", thread_id: "run-1" },
      { type: "turn.started" },
      item("1", { command: "/bin/bash -lc make", status: "declined" }),
      item("2", { command: line, status: "completed", exit_code: 0 }),
      item("3", { type: "agent_message" }),
      { type: "turn.completed" },
    );
    expect(await kinds((await withLogs({ "run.log": log })).at(Date.now() + 86_400_000))).toEqual(expected);
  });
});
