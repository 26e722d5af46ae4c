import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { linesOf, resultOf } from "../../../fixtures/builders/log.js";
import { spool } from "../../../src/app/ingest/spool.js";
import { describeRunWarning } from "../../../src/ui/shared/findings/notices.js";
import { second } from "../../support/board.js";
import { apiError, attached, headless, withLogs } from "../../support/headless-runs.js";
import { listenIn } from "../../support/listener.js";
import { codex, machine } from "../../support/machine.js";

const DAY_S = 86_400;

const codexError = (message, codex_error_info) =>
  codex("run-1", { header: { source: "exec" } })
    .prompt(0)
    .record(1, "event_msg", { type: "task_complete", error: { message, codex_error_info } });

/** Leaves what `nem run` would, for a command that ran for the first minute. */
function wrapped(home, more) {
  const run = {
    id: "wrapper",
    name: "nightly",
    project: "/code/api",
    cwd: "/code/api",
    watcher: { pid: 1, machine: "server" },
    chats: [],
    startedAtMs: second(-1),
    seenAtMs: second(60),
    everyMs: null,
    exit: { code: 0 },
    ...more,
  };
  spool(home.env.NEM_HOME, "runs", run.id, run);
  return home;
}

async function onlyStall(home) {
  const { stalls } = await home.json("stalls");
  expect(stalls).toHaveLength(1);
  return stalls[0];
}

const listReasons = async (home) => (await home.json("stalls")).stalls.map(({ reason }) => reason);

test.each([
  ["no-credit", "failed", /Add credit/, apiError("Credit balance is too low", { error: "billing_error" })],
  ["no-credit", "limit", /Add credit/, codexError("Quota exceeded. Check your plan.", "usage_limit_exceeded")],
  ["login", "failed", /Sign in/, apiError("No access", { error: "authentication_failed" })],
  ["login", "failed", /Sign in/, codexError("No", { http_connection_failed: { http_status_code: 401 } })],
  ["context", "budget", /new chat/, apiError("Prompt is too long")],
  ["context", "budget", /new chat/, apiError("It reached its context window limit.", { error: "max_output_tokens" })],
  ["context", "budget", /new chat/, codexError("Full", "context_window_exceeded")],
  ["output", "budget", /smaller pieces/, apiError("API Error", { error: "max_output_tokens" })],
  ["output", "budget", /smaller pieces/, codexError("Incomplete, reason: max_output_tokens", "other")],
  ["turns", "budget", /--max-turns/, attached(headless().tool(1, "Read"), { type: "max_turns_reached" })],
  [
    "money",
    "budget",
    /--max-budget-usd/,
    attached(headless(), { type: "budget_usd", total: 1 }).call(1, "Bash").exit(1, 1.2),
  ],
  ["failed-as-success", "failed", /run's output/, apiError("API Error: 500")],
])("a stall of the kind %s, for the reason %s, gets its own advice, also in its notice", async (...row) => {
  const [kind, reason, advice, chat] = row;
  const home = machine(chat).at(second(600));
  const told = listenIn(home);
  const stall = await onlyStall(home);
  expect(stall).toMatchObject({ kind, reason, advice: expect.stringMatching(advice) });

  await home.text("watch --once --notify");
  const message = `A run in api: ${stall.label}. ${stall.evidence} ${stall.advice}`;
  expect(told().filter((notice) => notice.kind === reason)).toMatchObject([{ message }]);
  expect(message).not.toMatch(/failed-as-success|subtype/);
});

test.each([
  ["no-credit", { is_error: true, result: "Credit balance is too low" }],
  ["login", { is_error: true, api_error_status: 401 }],
  ["money", { is_error: true, subtype: "error_max_budget_usd" }],
])("a log alone gives the kind %s", async (kind, result) => {
  const home = await withLogs({ "run.log": linesOf(resultOf("run-1", result)) });
  expect(await onlyStall(home.at(Date.now() + 1000))).toMatchObject({ kind });
});

test.each([
  ["budget", "out of turns", "(budget: out of turns)"],
  ["denied", "likely denied", "(likely denied)"],
])("the warning in a job's log names the reason %s, once", (reason, label, cause) => {
  const warning = { type: "stall", reason, label, evidence: "Seen.", advice: "Next.", isUnclear: false };
  expect(describeRunWarning(warning)).toBe(`the run is a stall ${cause}. Seen. Next.`);
});

test("a usage limit's advice gives the reset in local time", async () => {
  const quotaLimits = { resetsAt: Date.parse("2026-03-21T10:00:00Z") / 1000 };
  const home = machine(apiError("You've hit your limit", { error: "rate_limit", quotaLimits }));
  const { stalls } = await home.json("stalls --tz Asia/Tokyo");
  expect(stalls[0].advice).toContain("after the reset at 2026-03-21 19:00 (Asia/Tokyo)");
});

describe("nem's own timeout", () => {
  const exit = { code: 124, endedBy: "timeout", afterMs: 60_000 };

  test("is not worded as the interrupt that the agent recorded", async () => {
    const home = wrapped(machine(headless().call(1, "Bash").interrupt(58)), { exit, chats: ["run-1"] });
    expect(await onlyStall(home)).toMatchObject({
      kind: "timeout",
      reason: "killed",
      evidence: "nem ended the command at its timeout of 1m.",
      advice: expect.stringContaining("Raise `--timeout`"),
    });
  });

  test("of a run whose model never answered points at the network first", async () => {
    const home = wrapped(machine(headless()), { exit, chats: ["run-1"] });
    expect(await onlyStall(home)).toMatchObject({
      kind: "timeout",
      advice: expect.stringMatching(/^Check the network/),
    });
  });

  test("of a run that waited for an answer asks for the answer, not for more time", async () => {
    const home = wrapped(machine(headless().call(1, "AskUserQuestion")), { exit, chats: ["run-1"] });
    expect(await onlyStall(home)).toMatchObject({ kind: "timeout", advice: expect.stringContaining("the answer") });
  });
});

describe("a transcript that merely stops", () => {
  const stopped = () => machine(headless().call(1, "Bash"));

  test("fails the check, but is not called dead", async () => {
    const stall = await onlyStall(stopped());
    expect(stall).toMatchObject({ kind: "died-in-tool", reason: "killed", unclear: true, label: "cannot tell" });
    expect(`${stall.evidence} ${stall.advice}`).not.toMatch(/killed|died|ended it/);
    expect((await stopped().run("stalls --check")).status).toBe(1);
  });

  test("is a death as soon as its process has gone, unless that process was an earlier run's", async () => {
    const afterCrash = (chat) => {
      const home = machine(chat).at(second(120));
      const file = { sessionId: "run-1", status: "busy", statusUpdatedAt: second(0) };
      home.write(`.claude/sessions/${spawnSync("true").pid}.json`, JSON.stringify(file));
      return home;
    };
    expect(await onlyStall(afterCrash(headless().call(1, "Bash")))).toMatchObject({ label: "likely killed" });
    expect(await listReasons(afterCrash(headless().reply(1).prompt(60).call(1, "Bash")))).toEqual([]);
  });

  test("is a death once its wrapper has seen the kill", async () => {
    const home = wrapped(stopped(), { exit: { code: 137, signal: "SIGKILL" }, chats: ["run-1"] });
    expect(await onlyStall(home)).toMatchObject({ unclear: false, label: "killed" });
  });
});

describe("a merged store's job", () => {
  const daily = { everyMs: DAY_S * 1000 };

  async function merge(from, into) {
    await from.text("runs");
    await into.text(["import", from.store]);
    return into;
  }

  test("is missed only where it runs, also after its runs have come back", async () => {
    const server = wrapped(machine(), daily);
    const laptop = await merge(server, machine());
    expect(await listReasons(laptop)).toEqual([]);
    expect(await listReasons(await merge(laptop, server))).toEqual(["missed"]);
  });

  test("does not stand in for this store's job of the same name", async () => {
    const recently = { id: "other", startedAtMs: second(18 * DAY_S), seenAtMs: second(18 * DAY_S + 60) };
    const laptop = await merge(wrapped(machine(), { ...daily, ...recently }), wrapped(machine(), daily));
    expect(await listReasons(laptop)).toEqual(["missed"]);
  });

  test("is not called dead if it was still running when the copy was made", async () => {
    const laptop = await merge(wrapped(machine(), { exit: null }), machine());
    expect(await onlyStall(laptop)).toMatchObject({ unclear: true, label: "cannot tell" });
  });
});
