/** The hook and the status line have a bundle and an entry of their own, which no test in process reaches. */
import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { second, states, yesterday } from "../support/board.js";
import { claude, machine } from "../support/machine.js";

const SILENT = { status: 0, stdout: "", stderr: "" };
const payload = (event) => JSON.stringify({ session_id: "s", hook_event_name: event });

describe("the hook", () => {
  test("puts a chat on the board, also while another process has the store locked", async () => {
    const home = machine().at(second(0));
    expect(await home.spawn("hook", { input: payload("UserPromptSubmit") })).toMatchObject(SILENT);
    expect(await states(home, 1)).toEqual(["s working"]);
    const lock = new Database(home.store).exec("begin immediate");
    expect(await home.spawn("hook", { input: payload("PermissionRequest") })).toMatchObject(SILENT);
    lock.close();
    expect(await states(home, 2)).toEqual(["s needs-input"]);
  });

  test.each(["", "not json"])("given %j prints nothing, exits 0 and logs it", async (input) => {
    const home = machine();
    expect(await home.spawn("hook --no-such-flag", { input })).toMatchObject(SILENT);
    expect(readFileSync(home.path("nem/hook.log"), "utf8")).toMatch(/^\S+ hook: .+\n$/);
  });
});

describe("the status line", () => {
  test("works out a window by itself, where no follower runs", async () => {
    const chat = claude().prompt(0).call(5, "Read");
    const home = machine(yesterday(), chat).at(second(20));
    await home.text("import");
    const input = JSON.stringify({ session_id: chat.id, transcript_path: home.path(chat.path) });
    const first = await home.spawn("statusline", { input });
    expect(first).toMatchObject({ status: 0, stdout: expect.stringMatching(/^working 20s · \w+-\w+ left\n$/) });
  });

  test("prints a wrapped command's line even when its own part fails", async () => {
    expect(await machine().spawn("statusline --wrap cat", { input: "mine" })).toMatchObject({
      status: 0,
      stdout: "mine · nem: see `nem doctor`\n",
    });
  });
});
