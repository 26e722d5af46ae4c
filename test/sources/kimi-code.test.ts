import { expect, test } from "vitest";
import { kimiCli } from "../../fixtures/builders/scripted/logs.js";
import { START_MS, STEPS } from "../../fixtures/builders/scripted/script.js";
import { machineWith } from "../support/saved-files.js";

test("in the older Kimi CLI, a turn lasts while the model writes a call's arguments", async () => {
  const [wire] = kimiCli(STEPS.slice(0, 2));
  const part = { timestamp: START_MS / 1000 + 7, message: { type: "ToolCallPart", payload: {} } };
  expect(await machineWith([{ ...wire, lines: [...wire.lines, part] }]).turns()).toEqual(["prompt unfinished 7"]);
});
