import { utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { KILL_MESSAGES, linesOf, resultOf, streamOf } from "../fixtures/builders/log.js";
import { claude, codex, machine } from "./machine.js";

const headless = (id = "run-1") => claude(id, { headless: true }).prompt(0);
const delegated = (id) => headless(id).launchSubagent(10, "a1").reply(5, "Bis später.");
const KILLED = { subagent_stats: { killed: { system: 1 } } };

/** Each stall as `kind confidence`. */
const kinds = async (home) => (await home.json("stalls")).stalls.map(({ kind, confidence }) => `${kind} ${confidence}`);

async function withLogs(logs, ...transcripts) {
  const home = machine(...transcripts);
  for (const [name, text] of Object.entries(logs)) home.write(`logs/${name}`, text);
  expect((await home.json("import logs")).skipped_lines).toBe(0);
  return home;
}

describe("from a transcript", () => {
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

  test("finished work, a deliberate stop, an interrupt and interactive chats are no stalls", async () => {
    const home = machine(
      delegated("finished").notification(900, "a1").reply(3).exit(1, 1),
      delegated("notice-lost"),
      claude("notice-lost", { agent: "a1" }).prompt(10).reply(60),
      delegated("stopped")
        .call(1, "TaskStop")
        .result(0, { task_id: "a1", task_type: "local_agent", message: "" })
        .reply(1),
      headless("interrupted").call(1, "Bash").interrupt(5),
      headless("only-says-so").reply(5, "I'll wait for the background task.").exit(1, 1),
      claude("interactive").prompt(0).launchSubagent(1, "a1").reply(1).exit(5, 1),
    );
    expect(await home.json("stalls")).toMatchObject({ stalls: [], notes: [], headless_chats: 5 });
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

describe("from a log", () => {
  test.each([
    ["json", linesOf(resultOf("run-1", KILLED))],
    [
      "pretty json in a wrapper's lines",
      `== run 1 ==\n${JSON.stringify(resultOf("run-1", KILLED), null, 2)}\nexit 0\n`,
    ],
    ["json after its stderr", linesOf(KILL_MESSAGES.older, resultOf("run-1"))],
    ["a verbose json array", JSON.stringify([...streamOf(delegated(), false), resultOf("run-1", KILLED)])],
    ["a stream with no times", linesOf(...streamOf(delegated(), false), KILL_MESSAGES.newer, resultOf("run-1"))],
    ["stamped lines", linesOf(KILL_MESSAGES.newer, resultOf("run-1")).replace(/^(?=.)/gm, "[02:00:01] ")],
  ])("%s gives the kill and the cost, and no time", async (_, log) => {
    const home = await withLogs({ "run.log": log });
    const stall = { chat: "run-1", kind: "killed-background", confidence: "confirmed", cost_usd: 1.5 };
    expect((await home.json("stalls")).stalls).toMatchObject([{ ...stall, at: null, lost_s: null }]);
    expect(await home.total()).toMatchObject({ active_s: 0, first: null });
  });

  test.each(Object.entries(KILL_MESSAGES))(
    "text with the %s message is a stall for each death, and a copy adds none",
    async (_, message) => {
      const log = linesOf("I will wait.", message, "Done.", "I will wait.", message, `The docs say "${message}"`);
      expect(await kinds(await withLogs({ "loop.txt": log, "copy.txt": log }))).toEqual(
        Array(2).fill("killed-background confirmed"),
      );
    },
  );

  test("in a loop's log, the message goes to the run that printed it", async () => {
    const home = await withLogs({
      "loop.log": linesOf(resultOf("a"), KILL_MESSAGES.older, resultOf("b"), resultOf("c")),
    });
    expect((await home.json("stalls")).stalls).toMatchObject([{ chat: "b" }]);
  });

  test("a run's transcript, its output and its stderr are one chat and one stall", async () => {
    const chat = delegated();
    const logs = { "run.out": linesOf(...streamOf(chat), resultOf("run-1", KILLED)), "run.err": KILL_MESSAGES.older };
    const [together, logAlone] = [await withLogs(logs, chat), await withLogs(logs)];
    for (const home of [together, logAlone]) {
      expect((await home.json("stalls")).stalls).toMatchObject([
        { confidence: "confirmed", lost_s: 15, cost_usd: 1.5 },
      ]);
      expect(await home.csv("chats")).toMatchObject([
        { chat: "run-1", project: "api", active_s: "15", turns: "1", cost_usd: "1.5" },
      ]);
    }
  });

  test("a text log joins the transcript that died when it was written", async () => {
    const home = machine(delegated());
    utimesSync(home.write("run.txt", KILL_MESSAGES.older), 0, new Date("2026-03-09T10:10:16Z"));
    await home.text("import run.txt");
    expect((await home.json("stalls")).stalls).toMatchObject([{ chat: "run-1", confidence: "confirmed" }]);
  });

  test("an error is a stall only where it is called a success", async () => {
    const log = linesOf(
      resultOf("quiet", { is_error: true }),
      resultOf("loud", { is_error: true, subtype: "error_max_turns" }),
    );
    expect((await (await withLogs({ "run.log": log })).json("stalls")).stalls).toMatchObject([
      { chat: "quiet", kind: "failed-as-success" },
    ]);
  });

  test("a success that is followed by the task's end is a success", async () => {
    const end = {
      type: "system",
      subtype: "task_notification",
      task_id: "a1",
      status: "completed",
      session_id: "run-1",
    };
    expect(
      await kinds(await withLogs({ "run.log": linesOf(...streamOf(delegated()), resultOf("run-1"), end) })),
    ).toEqual([]);
  });
});
