import { describe, expect, test } from "vitest";
import { linesOf, resultOf, streamOf } from "../../../fixtures/builders/log.js";
import { headless, withLogs } from "../../support/headless-runs.js";
import { claude, codex, machine } from "../../support/machine.js";

const verdicts = async (home) =>
  (await home.json("runs")).runs.map(({ verdict, confidence }) => [verdict, confidence].join(" ").trim());
const fresh = () => claude("run-1", { headless: true });
const command = (chat = fresh()) => chat.prompt(10, "<command-name>/report</command-name>");
const printed = (stream, text) => `<local-command-${stream}>${text}</local-command-${stream}>`;
const local = (chat, stream, text = "") => chat.system(1, "local_command", { content: printed(stream, text) });
const noTurns = (more) => resultOf("run-1", { num_turns: 0, result: "", total_cost_usd: 0, ...more });
const logged = (records, ...chats) => withLogs({ "run.log": linesOf(...records) }, ...chats);

describe("a run that never reached the model", () => {
  test.each([
    ["a skill that failed", local(command(), "stderr", "Error"), "failed confirmed"],
    ["the same on an older client", command().user(1, printed("stderr", "Error")), "failed confirmed"],
    ["a skill that was ended", command().user(0, "Write it.", { isMeta: true }).exit(5, 0), "killed confirmed"],
    [
      "a prompt that a hook blocked",
      fresh().system(0, "informational", { content: "UserPromptSubmit operation blocked by hook: no" }),
      "failed confirmed",
    ],
    [
      "a command that needs a terminal",
      local(fresh(), "stdout", "/theme isn't available in this environment."),
      "failed confirmed",
    ],
    ["a local command that worked", local(command(), "stdout", "3 files").exit(1, 0), "ok"],
    ["a skill that warned and went on", local(command(), "stderr", "Slow").reply(5), "ok"],
  ])("from the transcript of %s", async (_, chat, verdict) => {
    expect(await verdicts(machine(chat))).toEqual([verdict]);
  });

  test.each([
    ["no output", {}, "failed confirmed"],
    ["a skill's error", { local_command: "custom", result: "A command failed" }, "failed confirmed"],
    ["a hook's refusal", { prompt_ending: { kind: "blocked_by_hook" }, result: "No" }, "failed confirmed"],
    ["an unknown skill", { result: "Unknown skill: report" }, "failed confirmed"],
    [
      "a skill's error after a resume",
      { local_command: "custom", total_cost_usd: 2, modelUsage: { opus: {} }, model_usage_since_last_result: {} },
      "failed confirmed",
    ],
    ["a local command's output", { result: "3 files" }, "ok"],
    ["a local command that prints nothing", { local_command: "clear" }, "ok"],
    ["a compaction", { total_cost_usd: 0.1 }, "ok"],
    [
      "a forked skill, with one denial",
      { local_command: "custom", result: "No bugs.", modelUsage: { opus: {} }, permission_denials: [{}] },
      "ok",
    ],
  ])("from a result with %s", async (_, more, verdict) => {
    expect(await verdicts(await logged([noTurns(more)]))).toEqual([verdict]);
  });

  test.each([
    ["stdout", "ok"],
    ["stderr", "failed confirmed"],
  ])("an empty result is judged by the command's %s, in a transcript or a stream", async (stream, verdict) => {
    const chat = command().user(1, printed(stream, "text"));
    expect(await verdicts(await logged([noTurns()], chat))).toEqual([verdict]);
    expect(await verdicts(await logged([...streamOf(chat), noTurns()]))).toEqual([verdict]);
  });

  test("is still there once its chat has been resumed", async () => {
    const chat = local(command(headless().reply(5).exit(1, 1)), "stderr").turn(60, 5);
    expect(await verdicts(machine(chat))).toEqual(["ok", "failed confirmed", "ok"]);
  });
});

describe("a run that reports success with no reply to its last result", () => {
  const atResult = () => headless().tool(5, "Bash");
  const empty = { result: "", stop_reason: "end_turn" };

  test.each([
    ["nothing more", atResult(), empty, "failed likely"],
    ["only a thought", atResult().assistant(1, { type: "thinking" }, "end_turn"), empty, "failed likely"],
    ["a reply cut off", atResult().say(1, "Next,"), { result: "", stop_reason: "tool_use" }, "failed likely"],
    ["a reply", atResult().reply(1), { result: "Done.", stop_reason: "end_turn" }, "ok"],
    [
      "a structured answer",
      headless().tool(1, "StructuredOutput"),
      { result: "", stop_reason: "tool_use", structured_output: {} },
      "ok",
    ],
  ])("with %s, by any of its files", async (_, chat, more, verdict) => {
    const result = resultOf("run-1", more);
    const stream = [...streamOf(chat), result];
    const exited = chat.exit(1, 1);
    for (const home of [logged([result]), logged(stream), logged([result], exited), logged(stream, exited)])
      expect(await verdicts(await home)).toEqual([verdict]);
  });

  test("is ok if either its transcript or its result holds the reply", async () => {
    expect(await verdicts(await logged([resultOf("run-1", empty)], atResult().reply(1)))).toEqual(["ok"]);
    expect(await verdicts(await logged([resultOf("run-1", { result: "Done." })], atResult()))).toEqual(["ok"]);
  });
});

describe("a run of Codex", () => {
  const exec = () => codex("run-1", { header: { source: "exec" } });
  const atResult = () => exec().prompt(0).call(1, "exec_command").result(1);

  test.each([
    ["that completes with no reply to its last result", atResult().end(1), ["failed likely"]],
    ["that completes with nothing in it", exec().begin(0).end(1), ["failed likely"]],
    ["that replies", atResult().reply(1), ["ok"]],
    ["that was ended, and then resumed", atResult().abort(1).prompt(60).reply(5), ["ok", "killed confirmed"]],
  ])("%s", async (_, chat, expected) => {
    expect(await verdicts(machine(chat))).toEqual(expected);
  });

  test("whose log completes with no reply to its last result", async () => {
    const home = await logged([
      { type: "thread.started", thread_id: "run-1" },
      { type: "turn.started" },
      { type: "item.completed", item: { id: "1", type: "agent_message" } },
      { type: "item.completed", item: { id: "2", type: "command_execution", exit_code: 0 } },
      { type: "turn.completed" },
    ]);
    expect(await verdicts(home)).toEqual(["failed likely"]);
  });
});
