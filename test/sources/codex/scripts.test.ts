import { describe, expect, test } from "vitest";
import { codex, machine } from "../../support/machine.js";
import { eventsOf, turnsOf } from "../../support/reading.js";

const TEST = 'text(await tools.exec_command({cmd: "npm test", yield_time_ms: 30000}))';
const POLL = 'text(await tools.write_stdin({"session_id": 7, "chars": ""}))';

const eventOf = (chat, wanted) => eventsOf(chat).find(({ kind }) => kind === wanted);

async function commandsOf(chat) {
  const { commands } = await machine(chat.reply(1)).json("profile");
  return commands.map(({ command, calls, total_s }) => `${command} ${calls} ${total_s}`);
}

describe("in Codex's code mode", () => {
  test("a command's polls are its time", async () => {
    const chat = codex().prompt(0).script(1, TEST).scriptEnds(30, { session_id: 7 });
    chat.script(1, POLL).scriptEnds(30, { session_id: 7 }).script(1, POLL).scriptEnds(12);
    expect(await commandsOf(chat)).toEqual(["npm test 1 72"]);
  });

  test("so are the waits for its script", async () => {
    const chat = codex().prompt(0).script(1, TEST).scriptGoesOn(10, 3);
    chat.call(1, "wait", { cell_id: "3" }).scriptEnds(20, "SESSION_ID=7");
    chat.script(1, POLL).scriptGoesOn(10, 4).call(1, "wait", { cell_id: "4" }).scriptEnds(5);
    expect(await commandsOf(chat)).toEqual(["npm test 1 45"]);
  });

  test.each([
    ['await tools.exec_command({cmd: "rg (x)"}); await tools.exec_command({workdir: "a", cmd: `cargo test`})', "test"],
    ["const cmd = 'cd api\\nnpm run build'; await tools.exec_command({cmd})", "build"],
    ['await Promise.all(["ls", "pytest -x"].map((cmd) => tools.exec_command({cmd})))', "test"],
    ['await tools.shell_command({command: "git commit -m \\"x\\""})', "commit"],
    [
      `const p = "*** Begin Patch ${"+ tools.exec_command({cmd: 'make'})".repeat(99)}"; await tools.apply_patch(p)`,
      "edit",
    ],
    ['// it\'s tools.apply_patch() next\nawait tools.exec_command({cmd: "cat a"})', "read"],
    ['await tools["exec_command"]({cmd: "make"})', "build"],
    ["text(1 + 1)", "other"],
  ])("script %# has its activity", (script, activity) => {
    expect(eventOf(codex().prompt(0).script(1, script), "call")).toMatchObject({ tool: "exec", activity });
  });

  test("a commit is found in the poll of its process", () => {
    const chat = codex().prompt(0).script(1, 'text(await tools.exec_command({cmd: "git add .\\ngit commit -m x"}))');
    chat
      .scriptEnds(10, { session_id: 7 })
      .script(1, POLL)
      .scriptEnds(5, { exit_code: 0, output: "[main 1a2b3c4] x\n" });
    expect(eventOf(chat, "commit")).toMatchObject({ sha: "1a2b3c4", branch: "main" });
  });

  test("a question splits the turn, also if its script has to be waited for", () => {
    const asked = () =>
      codex().prompt(0).script(5, "text(await tools.message_user__request_user_input({questions: []}))");
    const polled = asked().scriptGoesOn(10, 1).say(1).call(1, "wait", { cell_id: "1" });
    for (const chat of [asked(), polled])
      expect(turnsOf(chat.scriptEnds(300, { answers: {} }).reply(7))).toEqual(["prompt asked 5", "answer done 7"]);
  });

  test("a failure and a denial are seen", () => {
    const resultOf = (...printed) =>
      eventOf(
        codex()
          .prompt(0)
          .script(1, TEST)
          .scriptEnds(1, ...printed),
        "result",
      );
    expect(resultOf({ exit_code: 0 }).failed).toBeUndefined();
    expect(resultOf({ exit_code: 1 }).failed).toBe(true);
    expect(resultOf("Script error:\nexec command rejected by user", "failed").denied).toBe(true);
  });

  test("a wait for a subagent is the subagent's time", async () => {
    const chat = codex().prompt(0).script(1, "await tools.wait_agent({})").scriptGoesOn(10, 1);
    chat.call(1, "wait", { cell_id: "1" }).scriptEnds(50).reply(1);
    expect(JSON.stringify(await machine(chat).json("profile"))).toContain('"subagents_s":60');
  });
});

test.each(["## My request:", "## My request for Codex:"])("what was typed follows `%s`", (heading) => {
  const chat = codex().prompt(0, `# Files mentioned by the user:\n\n## a.ts\n\n${heading}\nfix it`);
  expect(eventOf(chat, "prompt").features.chars).toBe(6);
});

describe("Codex's usage limit, in a rollout that names no zone,", () => {
  const SOON = "2026-03-09T13:04:20Z";
  const NEXT_WEEK = "2026-03-14T08:11:00Z";

  function findReset(message, usedPercent, weekUsedPercent) {
    const window = (time, used_percent) => ({ used_percent, resets_at: Date.parse(time) / 1000 });
    const rate_limits = { primary: window(SOON, usedPercent), secondary: window(NEXT_WEEK, weekUsedPercent) };
    const chat = codex()
      .prompt(0)
      .record(1, "event_msg", { type: "token_count", rate_limits })
      .record(1, "event_msg", { type: "token_count", rate_limits: { limit_id: "premium", primary: null } })
      .record(0, "event_msg", { type: "task_complete", error: { message, codex_error_info: "usage_limit_exceeded" } });
    return eventOf(chat, "error").resetsAtMs;
  }

  test("resets with the window that the message's clock time fits", () => {
    expect(findReset("try again at 6:34 PM.", 83, 40)).toBe(Date.parse(SOON));
    expect(findReset("try again at Mar 14th, 2026 1:11 AM.", 83, 99)).toBe(Date.parse(NEXT_WEEK));
  });

  test("or else with the last of those that are used up", () => {
    expect(findReset("try again later.", 100, 40)).toBe(Date.parse(SOON));
    expect(findReset("try again later.", 100, 100)).toBe(Date.parse(NEXT_WEEK));
  });

  test("is unknown if no window is known to be the one", () => {
    expect(findReset("try again at 6:37 PM.", 83, 40)).toBeUndefined();
  });
});
