import { existsSync, readdirSync, readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { readHookReport } from "../../../src/app/ingest/hook-reports.js";
import { hook, states } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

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
    const chat = claude();
    const home = machine();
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
    const chat = codex();
    const home = machine();
    await hook(home, chat, 0, "UserPromptSubmit", { prompt: "go", turn_id: "t1" });
    await hook(home, chat, 3, "Interrupt", { turn_id: "t1" });
    expect((await home.json("watch --once")).chats).toMatchObject([{ source: "codex", state: "ready" }]);
  });

  test.each(["", "not json", "[]", '{"session_id":7}'])("%j prints nothing, exits 0 and is logged", async (input) => {
    const home = machine();
    expect(await home.run("hook --no-such-flag", { input })).toMatchObject({ status: 0, stdout: "", stderr: "" });
    expect(readFileSync(home.path("nem/hook.log"), "utf8")).toMatch(/^\S+ hook: .+\n$/);
  });

  test("what a hook has stored is not counted again by the next command", async () => {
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
    const chat = claude();
    const home = machine();
    await hook(home, chat, 0, "UserPromptSubmit", { prompt: "go" });
    const lock = new Database(home.store).exec("begin immediate");
    await hook(home, chat, 5, "PermissionRequest", { tool_name: "Bash" });
    expect((await home.json("eta show --chat chat-1")).state).toBe("needs-input");
    lock.close();
    expect(await states(home, 6)).toEqual(["chat-1 needs-input"]);
  });
});

describe("a mistake in the config", () => {
  const spooled = (home) => {
    const folder = home.path("nem/spool");
    return readdirSync(folder)
      .map((name) => readFileSync(`${folder}/${name}`, "utf8"))
      .join();
  };

  test.each([
    ['{"rounding": "upp", "exclude": ["web"]}', true],
    ['{"clients": {"A": ["x"], "B": ["x"]}, "exclude": ["web"]}', true],
    ['{"store_wrods": false, "exclude": ["web"]}', false],
    ['{"tz": "UTC" "exclude": ["web"]', false],
    ['{"exclude": "web"}', false],
  ])("such as %s loses no report, and lets nothing private into the spool", async (config, keepsWords) => {
    const chat = claude().prompt(0).call(1, "Bash");
    const home = machine(chat);
    home.write("nem/config.json", config);
    await hook(home, chat, 0, "UserPromptSubmit", { prompt: "fix the parser" });
    await hook(home, chat, 1, "PermissionRequest", { tool_name: "Bash" });
    await hook(home, claude("private"), 1, "UserPromptSubmit", { prompt: "go", cwd: "/code/web" });
    expect(spooled(home).includes('"words"')).toBe(keepsWords);
    expect(spooled(home)).not.toContain("private");
    expect(existsSync(home.store)).toBe(false);

    home.write("nem/config.json", "{}");
    expect((await home.json("eta show --chat chat-1")).state).toBe("needs-input");
    expect(await states(home, 5)).toEqual(["chat-1 needs-input"]);
  });
});

test("a payload may follow any number of byte order marks", async () => {
  const home = machine();
  const payload = { session_id: "chat-1", hook_event_name: "UserPromptSubmit", cwd: "/code/api", prompt: "go" };
  await home.text("hook", { input: `\ufeff\ufeff${JSON.stringify(payload)}\r\n` });
  expect((await home.json("watch --once")).chats).toMatchObject([{ state: "working" }]);
});

test("a payload of VS Code's is VS Code's, also from a hook in Copilot CLI's settings", async () => {
  const home = machine();
  const transcript_path = "/storage/GitHub.copilot-chat/transcripts/chat-1.jsonl";
  const payload = { session_id: "chat-1", hook_event_name: "UserPromptSubmit", prompt: "go", transcript_path };
  await home.text("hook --source copilot-cli", { input: JSON.stringify(payload) });
  expect((await home.json("watch --once")).chats).toMatchObject([{ source: "vscode-copilot" }]);
});

test.each([
  ["cli", "/usr/bin", "%3"],
  ["vscode", "/usr/bin", undefined],
  ["cli", "/me/.codex/packages/app-server-daemon/releases/1/codex-path:/usr/bin", undefined],
])("a Codex chat from %s, whose hook has the PATH %s, is in the pane %s", (source, PATH, pane) => {
  const chat = codex("thread-1", { header: { source } }).prompt(0);
  const { home, path } = machine(chat);
  const payload = { session_id: chat.id, hook_event_name: "UserPromptSubmit", transcript_path: path(chat.path) };
  const variables = { PATH, TMUX: "/tmp/socket,42,0", TMUX_PANE: "%3" };
  expect(readHookReport(payload, { home, variables }, { atMs: 1, nonce: "" }).signal.pane?.id).toBe(pane);
});
