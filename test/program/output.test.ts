import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { claude, machine, NODE, PROGRAM } from "../support/machine.js";

test("an export is quiet on a closed pipe", async () => {
  const { child, done } = machine(claude().turn(0, 5)).start("export --kind events");
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: "" });
});

test("a command in a folder that has been deleted says so", () => {
  const { home, env } = machine();
  const script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"';
  const { status, stderr } = spawnSync("sh", ["-c", script, "sh", NODE, PROGRAM, "stats"], {
    cwd: home,
    env,
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining("the current folder has been deleted")]);
});
