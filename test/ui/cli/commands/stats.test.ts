import { expect, test } from "vitest";
import { claude, machine } from "../../../support/machine.js";

test("the busiest day has the same time as its row, which is rounded up so that the rows add up", async () => {
  const home = machine(
    claude("first", { start: "2026-03-08T10:00Z" }).turn(0, 350),
    claude("second", { start: "2026-03-09T10:00Z" }).turn(0, 160),
  );
  const screen = await home.text("stats --by day");
  expect(screen).toMatch(/^2026-03-08 +6m /m);
  expect(screen).toContain("busiest 03-08: 6m");
});
