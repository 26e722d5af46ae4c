import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test, vi } from "vitest";
import { claude, codex, machine } from "./machine.js";

const START = Date.parse("2026-03-09T10:00:00Z");
const second = (seconds) => START + seconds * 1000;

/** Each current chat as `id state`. */
const states = async (home, seconds) =>
  (await home.at(second(seconds)).json("watch --once")).chats.map(({ chat, state }) => `${chat} ${state}`);

async function hook(home, chat, seconds, event, more = {}) {
  const payload = { session_id: chat.id, transcript_path: home.path(chat.path), cwd: "/code/api" };
  const input = JSON.stringify({ ...payload, hook_event_name: event, ...more });
  expect(await home.at(second(seconds)).run("hook", { input })).toMatchObject({ status: 0, stdout: "", stderr: "" });
}

/** Thirty finished turns of about a minute, the day before. */
function yesterday() {
  const chat = claude("past", { start: START - 86_400_000 });
  for (let turn = 0; turn < 30; turn++) chat.turn(60, 40 + turn * 2);
  return chat;
}

describe("the board, from transcripts alone", () => {
  test("puts the most urgent chat first", async () => {
    const home = machine(
      claude("busy").prompt(0).call(5, "Bash"),
      claude("delegating").prompt(0).launchSubagent(2, "a1").reply(2),
      codex("finished").prompt(0).reply(10),
      claude("asking").prompt(0).call(20, "AskUserQuestion"),
    );
    expect(await states(home, 30)).toEqual([
      "asking needs-input",
      "finished ready",
      "busy working",
      "delegating waiting",
    ]);
  });

  test("drops a chat that has exited, and one that is long idle", async () => {
    const home = machine(claude("gone").turn(0, 5).exit(1, 0.1), claude("idle").turn(0, 5));
    expect(await states(home, 60)).toEqual(["idle ready"]);
    expect(await states(home, 4 * 3600)).toEqual([]);
  });

  test("gives a running turn a window, and marks one that is unusually long or silent", async () => {
    const long = claude("long").prompt(0);
    for (let step = 0; step < 60; step++) long.tool(59, "Read");
    const fresh = claude("fresh", { start: second(3590) }).prompt(0);
    const home = machine(yesterday(), long, fresh, claude("silent").prompt(0).call(5, "Bash"));
    const rows = Object.fromEntries(
      (await home.at(second(3601)).json("watch --once")).chats.map((row) => [row.chat, row]),
    );
    expect(rows.fresh).toMatchObject({ unusual: null, since: "2026-03-09T10:59:50.000Z" });
    expect(rows.fresh.p10_s).toBeLessThan(60);
    expect(rows.fresh.p90_s).toBeGreaterThan(60);
    expect([rows.long.unusual, rows.silent.unusual]).toEqual(["long", "silent"]);
  });

  test("shows a hand-written record, counted down", async () => {
    const home = machine().at(START);
    await home.text("eta write --file task.json --state working --phase review --min 5 --max 12");
    expect((await home.at(second(60)).json("watch --once")).chats).toMatchObject([
      { state: "working", phase: "review", p10_s: 240, p50_s: null, p90_s: 660, basis: "declared" },
    ]);
  });

  test("keeps running, and rings when a chat comes to need its user", async () => {
    const chat = claude().prompt(0).call(1, "Bash");
    const home = machine(chat).at(second(30));
    const { child, output, done } = home.start("watch --bell");
    await vi.waitFor(() => expect(output.stdout).toContain("working"), { timeout: 30_000 });
    home.save(chat.result(5).reply(5));
    await vi.waitFor(() => expect(output.stdout).toContain("1 of 1 needs you now"), { timeout: 30_000 });
    child.kill("SIGTERM");
    expect(await done).toMatchObject({ status: 0, stderr: "\u0007" });
  });
});

describe("hooks", () => {
  test("a chat is on the board before its transcript exists", async () => {
    const home = machine();
    await hook(home, claude(), 0, "UserPromptSubmit", { prompt: "go" });
    expect(await states(home, 1)).toEqual(["chat-1 working"]);
    expect((await home.json("eta show --chat chat-1")).state).toBe("working");
  });

  test("a permission request needs input, and its wait becomes blocked_s", async () => {
    const chat = claude().prompt(0).call(1, "Bash");
    const home = machine(chat);
    await hook(home, chat, 1, "PermissionRequest", { tool_name: "Bash" });
    expect(await states(home, 5)).toEqual(["chat-1 needs-input"]);
    home.save(chat.result(10));
    await hook(home, chat, 11, "PostToolUse", { tool_name: "Bash", duration_ms: 2000 });
    expect(await states(home, 11)).toEqual(["chat-1 working"]);
    home.save(chat.reply(1));
    expect(await home.csv("turns")).toMatchObject([{ duration_s: "12", blocked_s: "8" }]);
  });

  test("a stop is waiting while a subagent runs, and ready if only a shell does", async () => {
    const [chat, home] = [claude(), machine()];
    await hook(home, chat, 0, "UserPromptSubmit", { prompt: "go" });
    await hook(home, chat, 5, "Stop", { background_tasks: [{ type: "subagent", status: "running" }] });
    expect(await states(home, 6)).toEqual(["chat-1 waiting"]);
    await hook(home, chat, 20, "Stop", { background_tasks: [{ type: "shell", status: "running" }] });
    expect(await states(home, 21)).toEqual(["chat-1 ready"]);
    await hook(home, chat, 30, "SessionEnd");
    expect(await states(home, 31)).toEqual([]);
  });

  test("Esc fires no hook, so a later interrupt in the transcript wins", async () => {
    const chat = claude().prompt(0).call(1, "Bash");
    const home = machine(chat);
    await hook(home, chat, 1, "PermissionRequest", { tool_name: "Bash" });
    expect(await states(home.save(chat.interrupt(3)), 5)).toEqual(["chat-1 ready"]);
  });

  test("Codex's hooks are told from Claude Code's", async () => {
    const [chat, home] = [codex(), machine()];
    await hook(home, chat, 0, "UserPromptSubmit", { prompt: "go", turn_id: "t1" });
    await hook(home, chat, 3, "Interrupt", { turn_id: "t1" });
    expect((await home.json("watch --once")).chats).toMatchObject([{ source: "codex", state: "ready" }]);
  });

  test.each(["", "not json", "[]", '{"session_id":7}'])("%j prints nothing, exits 0 and is logged", async (input) => {
    const home = machine();
    expect(await home.run("hook --no-such-flag", { input })).toMatchObject({ status: 0, stdout: "", stderr: "" });
    expect(readFileSync(home.path("nem/hook.log"), "utf8")).toMatch(/^\S+ hook: .+\n$/);
  });

  test("what a hook has only looked at is stored by the next command, once", async () => {
    const chat = claude().turn(0, 5);
    const home = machine(chat);
    await home.text("import");
    for (let step = 1; step <= 30; step++) {
      home.save(chat.prompt(5).call(1, step < 30 ? "Read" : "AskUserQuestion"));
      await hook(home, chat, 5 + step * 6, "Notification", { notification_type: "permission_prompt" });
    }
    expect(await home.json("eta show --chat chat-1")).toMatchObject({ state: "needs-input", phase: null });
    expect((await home.total()).turns).toBe(31);
  });

  test("with the store locked, the record is kept current and the report is not lost", async () => {
    const [chat, home] = [claude(), machine()];
    await hook(home, chat, 0, "UserPromptSubmit", { prompt: "go" });
    const lock = new Database(home.store).exec("begin immediate");
    await hook(home, chat, 5, "PermissionRequest", { tool_name: "Bash" });
    expect((await home.json("eta show --chat chat-1")).state).toBe("needs-input");
    lock.close();
    expect(await states(home, 6)).toEqual(["chat-1 needs-input"]);
  });
});

describe("the status line", () => {
  const inputFor = (home, chat) => JSON.stringify({ session_id: chat.id, transcript_path: home.path(chat.path) });

  test("gives the state, the time, the window, and who else is waiting", async () => {
    const chat = claude().prompt(0).call(5, "Read");
    const other = claude("other", { cwd: "/code/web" }).prompt(0).call(2, "AskUserQuestion");
    const home = machine(yesterday(), chat, other).at(second(20));
    await home.text("import");
    expect(await home.text("statusline", { input: inputFor(home, chat) })).toMatch(
      /^working 20s · \w+-\w+ left · web needs input\n$/,
    );
  });

  test("reads no history but its own chat's", async () => {
    const chat = claude().prompt(0);
    const home = machine(yesterday(), chat).at(second(20));
    expect(await home.text("statusline", { input: inputFor(home, chat) })).toBe("working 20s\n");
    expect((await home.total("--no-sync")).turns).toBe(0);
  });

  test("prints a wrapped command's line even when its own part fails", async () => {
    expect(await machine().text(["statusline", "--wrap", "cat"], { input: "mine" })).toBe(
      "mine · nem: see `nem doctor`\n",
    );
  });
});
