import { existsSync, rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { busyMachine } from "../support/histories.js";
import { claude } from "../support/machine.js";

test("after a large import, a hook leaves the forecaster's work to the background, and the next has a window", async () => {
  const chat = claude("live", { start: "2026-03-20T11:59:30Z" }).prompt(0).call(5, "Read");
  const home = busyMachine(200).save(chat);
  await home.text("import");
  const input = JSON.stringify({
    session_id: "live",
    transcript_path: home.path(chat.path),
    hook_event_name: "PreToolUse",
    tool_name: "Read",
  });
  // The mark of a process that is still at work keeps a second from starting.
  const mark = home.write("nem/catching-up", "");
  expect(await home.spawn("hook", { input })).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect(await home.json("eta show --chat live")).toMatchObject({ state: "working", max_s: null });

  rmSync(mark);
  await home.spawn("hook", { input });
  await vi.waitFor(() => expect(existsSync(mark)).toBe(false), 30_000);
  expect((await home.json("eta show --chat live")).max_s).toBeGreaterThan(0);
  expect((await home.spawn("statusline", { input })).stdout).toMatch(/^working .* left/);
  expect([existsSync(mark), (await home.json("doctor")).hook_log.lines]).toEqual([false, []]);
});
