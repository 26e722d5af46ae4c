import { expect, test } from "vitest";
import { claude, machine } from "../support/machine.js";

test("an export is quiet on a closed pipe", async () => {
  const { child, done } = machine(claude().turn(0, 5)).start("export --kind events");
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: "" });
});
