import { expect, test } from "vitest";
import { claude, machine } from "../../support/machine.js";

const NOW = "2026-03-10T09:00:00Z";

async function nextStep(home) {
  const text = await home.at(NOW).text([]);
  expect(text.startsWith(await home.text("stats"))).toBe(true);
  return text.trim().split("\n").at(-1).trim();
}

test("a run that died comes before all else, until it is a week old", async () => {
  const died = (start) => claude("night", { headless: true, start }).prompt(0).call(2, "Bash").interrupt(600);
  expect(await nextStep(machine(died("2026-03-09T02:00:00Z")))).toBe("nem stalls --since 7d");
  expect(await nextStep(machine(died("2026-03-01T02:00:00Z")))).toBe("nem serve");
});

test("work for a client leads to the timesheet, and slow turns to the profile", async () => {
  const home = machine(claude("a", { cwd: "/code/api" }).turn(0, 600));
  expect(await nextStep(home)).toBe("nem profile");
  home.write("nem/config.json", '{"clients": {"Acme": ["api"]}}');
  expect(await nextStep(home)).toBe("nem timesheet --since 7d");
});

test("setup is proposed only until it has been done", async () => {
  const home = machine(claude().turn(0, 20));
  expect(await nextStep(home)).toBe("nem setup");
  await home.text("setup --yes");
  expect(await nextStep(home)).toBe("nem serve");
});
