import { expect, test, vi } from "vitest";
import { second } from "../support/board.js";
import { claude, machine } from "../support/machine.js";

test("the board keeps running, and rings when a chat comes to need its user", async () => {
  const chat = claude().prompt(0).call(1, "Bash");
  const home = machine(chat).at(second(30));
  const { child, output, done } = home.start("watch --bell");
  await vi.waitFor(() => expect(output.stdout).toContain("working"), { timeout: 30_000 });
  home.save(chat.result(5).reply(5));
  await vi.waitFor(() => expect(output.stdout).toContain("1 of 1 needs you now"), { timeout: 30_000 });
  child.kill("SIGTERM");
  expect(await done).toMatchObject({ status: 0, stderr: "\u0007" });
});
