import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { hook, second, yesterday } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

const GONE_PID = spawnSync("true").pid;
const IN_TMUX = { TMUX: "/tmp/no-such-socket,1,0", TMUX_PANE: "%7" };

const listRows = async (home, seconds) => (await home.at(second(seconds)).json("watch --once")).chats;

function crash(home, chat) {
  const file = { sessionId: chat.id, status: "busy", statusUpdatedAt: second(0) };
  home.write(`.claude/sessions/${GONE_PID}.json`, JSON.stringify(file));
}

describe("a row", () => {
  async function askPermission(tool_name) {
    const chat = claude("asking", { branch: "fix/login" }).prompt(0).call(5, tool_name);
    const home = machine(chat, codex("finished", { cwd: "/code/my web" }).prompt(0).reply(5));
    await hook(home, chat, 0, "UserPromptSubmit", {}, IN_TMUX);
    await hook(home, chat, 6, "PermissionRequest", { tool_name });
    return home.at(second(30));
  }

  test("says what its chat wants, and where it is", async () => {
    expect(await listRows(await askPermission("WebFetch"), 30)).toMatchObject([
      { folder: "/code/api", branch: "fix/login", pane: "%7", tool: "WebFetch" },
      { branch: "main", pane: null, tool: null, resume: "cd '/code/my web' && codex resume finished" },
    ]);
  });

  test.each([80, 120])("says so in %i columns", async (columns) => {
    const home = await askPermission("mcp__github__create_pr");
    const screen = await home.text("watch --once", { COLUMNS: String(columns) });
    for (const part of ["allow github:create_pr?", "fix/login", "%7", "cd '/code/my web' && codex resume finished"])
      expect(screen).toContain(part);
    expect(screen).not.toContain("claude --resume");
    expect(screen.split("\n").filter((line) => line.length > columns)).toEqual([]);
  });

  test("breaks a long resume line where a shell reads on", async () => {
    const id = "019e5d91-afaa-7000-8000-000000000000";
    const home = machine(codex(id, { cwd: "/code/clients/acme/the-api" }).prompt(0).reply(5)).at(second(30));
    expect(await home.text("watch --once", { COLUMNS: "80" })).toContain(
      `    cd /code/clients/acme/the-api &&\n    codex resume ${id}`,
    );
  });

  test("has the branch of a prompt with no reply yet, and not that of a repository which it visits", async () => {
    const chat = claude().turn(0, 5).moveTo("/code/api", "next").prompt(5);
    const home = machine(chat);
    expect(await listRows(home, 12)).toMatchObject([{ branch: "next" }]);
    home.save(chat.reply(5).moveTo("/code/web", "elsewhere").turn(5, 5));
    expect(await listRows(home, 30)).toMatchObject([{ folder: "/code/api", branch: "next" }]);
  });

  test("has no pane once its process has gone", async () => {
    const chat = claude().prompt(0).call(5, "Bash");
    const home = machine(chat);
    await hook(home, chat, 0, "UserPromptSubmit", {}, IN_TMUX);
    crash(home, chat);
    expect(await listRows(home, 30)).toMatchObject([{ reason: "crashed", pane: null }]);
  });
});

test.each([
  ["crashed", "crashed", "it crashed", "has crashed", (chat) => chat.call(5, "Bash")],
  ["error", "failed", "it stopped on an error", "has failed", (chat) => chat.apiError(5)],
  ["limit", "at a limit", "it hit a limit", "has hit a limit", (chat) => chat.usageLimit(5)],
])("no screen takes a chat that stopped with %s for a finished one", async (reason, label, note, news, stop) => {
  const chat = stop(claude().prompt(0));
  const home = machine(yesterday(), chat);
  if (reason === "crashed") crash(home, chat);
  expect(await listRows(home, 30)).toMatchObject([{ state: "ready", reason }]);

  const input = JSON.stringify({ session_id: chat.id, transcript_path: home.path(chat.path) });
  expect(await home.text("watch --once")).toMatch(new RegExp(`^${label} +25s`, "m"));
  expect(await home.text("statusline", { input })).toMatch(new RegExp(`^${label}`));
  expect(await home.text("eta show --chat chat-1")).toMatch(new RegExp(`^(?:\\w+ \\| )?STOPPED \\| ${note}$`, "m"));
  expect(await home.text("estimate chat-1")).toContain(`This chat ${news}.`);
  expect(await home.text("estimate --within 5m")).toContain(`One chat ${news}.`);
  expect(await home.text("")).toMatch(/1 chat has crashed, failed or hit a limit.*\n +nem watch/);
});

test("an ETA record tells of a mishap with no store to ask", async () => {
  const home = machine().at(second(30));
  const record = { version: 1, state: "ready", reason: "limit", phase: null, written_at: new Date(second(0)) };
  home.write("task.json", JSON.stringify(record));
  expect(await home.json("eta show --file task.json")).toMatchObject({
    state: "ready",
    reason: "limit",
    text: "STOPPED | it hit a limit",
  });
});
