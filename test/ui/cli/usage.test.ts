import { expect, test } from "vitest";
import { machine } from "../../support/machine.js";

test("`nem help` is the same as `--help`", async () => {
  const nem = machine();
  expect(await nem.text("help stats")).toBe(await nem.text("stats --help"));
  expect(await nem.text("help")).toBe(await nem.text("--help"));
});

test.each([
  ["stats --since soon", "--since (soon)"],
  ["stats --since 2026-02-30", "--since (2026-02-30)"],
  ["stats --since 03/04/2026", "day-first or month-first"],
  ["stats --since 2026-03-10 --until 2026-03-09", "is not before"],
  ["stats --tz Mars/Base", "--tz (Mars/Base)"],
  ["stats --work-cap 10", "with a unit"],
  ["stats --by colour", "Choices"],
  ["stats --bogus", "bogus"],
  ["stast", "Did you mean `nem stats`?"],
])("`%s` is wrong usage", async (command, message) => {
  expect(await machine().run(command)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
