import { describe, expect, test } from "vitest";
import { KILL_MESSAGES, linesOf, resultOf } from "../../../fixtures/builders/log.js";
import { delegated, headless, kinds, withLogs } from "../../support/headless-runs.js";
import { claude, codex, machine } from "../../support/machine.js";

describe("stalls, from a transcript", () => {
  test("a run that exits with a subagent unfinished has lost its time and its cost", async () => {
    const home = machine(delegated().exit(600, 1.84));
    expect(await home.json("stalls")).toMatchObject({
      stalls: [{ chat: "run-1", kind: "killed-background", confidence: "confirmed", at: "2026-03-09T10:10:15.000Z" }],
      total: { stalls: 1, lost_s: 615, cost_usd: 1.84 },
    });
    expect((await home.run("stalls --check")).status).toBe(1);
    expect((await home.run("stalls --check --since 2026-03-10")).status).toBe(0);
    expect(await home.text("timeline")).toContain("1 stall: see `nem stalls`");
    expect(await home.at("2026-03-09T11:00Z").json("watch --once")).toMatchObject({
      chats: [],
      stalls: [{ chat: "run-1" }],
    });
  });

  test.each([
    ["killed-background", delegated()],
    ["killed-background", headless().call(1, "Monitor").result(0, { taskId: "m1", timeoutMs: 9 }).reply(1)],
    ["no-reply", headless()],
    ["no-reply", codex("run-1", { header: { source: "exec" } }).prompt(0)],
    ["died-in-tool", headless().tool(1, "Read").call(5, "Bash")],
  ])("%s is likely once the run has gone quiet, and nothing while it may be going", async (kind, chat) => {
    const home = machine(chat);
    expect(await kinds(home.at("2026-03-09T10:20Z"))).toEqual([]);
    expect(await kinds(home.at("2026-03-09T11:00Z"))).toEqual([`${kind} likely`]);
  });

  test("a resume confirms the kill, and does not date it", async () => {
    const lost = "<summary>No completion record was found</summary>";
    const home = machine(delegated().notification(86_400, "a1", "stopped", lost).turn(0, 5));
    expect((await home.json("stalls")).stalls).toMatchObject([
      { confidence: "confirmed", at: "2026-03-09T10:00:15.000Z" },
    ]);
  });

  test("finished work, a deliberate stop, an Esc that a host passed on and interactive chats are no stalls", async () => {
    const home = machine(
      delegated("finished").notification(900, "a1").reply(3).exit(1, 1),
      delegated("notice-lost"),
      claude("notice-lost", { agent: "a1" }).prompt(10).reply(60),
      delegated("stopped")
        .call(1, "TaskStop")
        .result(0, { task_id: "a1", task_type: "local_agent", message: "" })
        .reply(1),
      headless("interrupted").call(1, "Bash").interrupt(5).turn(5, 5),
      headless("only-says-so").reply(5, "I'll wait for the background task.").exit(1, 1),
      claude("interactive").prompt(0).launchSubagent(1, "a1").reply(1).exit(5, 1),
    );
    expect(await home.json("stalls")).toMatchObject({ stalls: [], notes: [] });
    expect(new Set((await home.json("runs")).runs.map(({ chat }) => chat)).size).toBe(5);
  });

  test("a shell left running is a note, which fails no check, until the kill message confirms it", async () => {
    const chat = headless().launchShell(1, "b1").reply(1);
    const home = machine(chat);
    expect(await home.json("stalls --check")).toMatchObject({ stalls: [], notes: [{ kind: "background-shell" }] });
    expect(await kinds(await withLogs({ "run.log": linesOf(KILL_MESSAGES.older, resultOf("run-1")) }, chat))).toEqual([
      "killed-background confirmed",
    ]);
  });

  test("a Codex command is a note only if it never ended", async () => {
    const start = (id) =>
      codex(id, { header: { source: "exec" } })
        .prompt(0)
        .call(1, "exec_command")
        .result(1, "Process running with session ID 7");
    const home = machine(
      start("left").reply(1),
      start("polled").call(1, "write_stdin", { session_id: 7 }).result(9).reply(1),
    );
    expect((await home.json("stalls")).notes).toMatchObject([{ chat: "left" }]);
  });

  test("the ceiling is judged by the user's own subagents", async () => {
    const home = machine(
      ...[60, 300, 1250].map((s) => claude(`c${s}`).prompt(0).launchSubagent(1, "a").notification(s, "a").reply(1)),
    );
    expect((await home.json("stalls")).ceiling).toMatchObject({
      subagents: 3,
      p50_s: 300,
      over_default: 1,
      covering_ms: 1_260_000,
    });
  });
});
