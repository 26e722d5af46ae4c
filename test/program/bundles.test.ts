/** The build minifies, leaves some packages out and finds files by its own place, so it is held against the source. */
import { expect, test } from "vitest";
import { history } from "../support/histories.js";
import { machine } from "../support/machine.js";
import { zstdOf } from "../support/zstd.js";

function machineWithWork() {
  const [compressed, ...chats] = history(4);
  const home = machine(...chats);
  home.write(".codex/archived_sessions/old.jsonl.zst", zstdOf(compressed.text));
  home.write("code/loop.sh", "claude -p go\n");
  home.write("code/.github/workflows/agent.yml", "steps:\n- run: claude -p go\n");
  return home;
}

test.each([
  ["stats", 0],
  ["--demo", 0],
  ["estimate", 0],
  ["report --out -", 0],
  ["audit code --check", 1],
  ["--help", 0],
  ["stats --bogus", 2],
])("the built `nem %s` exits with %i, and prints what the source does", async (command, status) => {
  const home = machineWithWork();
  const built = await home.spawn(command);
  expect(built.status, built.stderr).toBe(status);
  expect(built).toMatchObject(await home.run(command));
});

test("a question is answered on standard input", async () => {
  const home = machineWithWork();
  const { status, stdout } = await home.spawn("audit code --fix --check", { input: "y\n" });
  expect([status, stdout]).toEqual([0, expect.stringContaining("2 of 2")]);
});
