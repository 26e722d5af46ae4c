import { expect, test } from "vitest";
import { kimiCli, kimiCode } from "../../fixtures/builders/scripted/logs.js";
import { START_MS, STEPS } from "../../fixtures/builders/scripted/script.js";
import { machineWith } from "../support/saved-files.js";

test("in the older Kimi CLI, a turn lasts while the model writes a call's arguments", async () => {
  const [wire] = kimiCli(STEPS.slice(0, 2));
  const part = { timestamp: START_MS / 1000 + 7, message: { type: "ToolCallPart", payload: {} } };
  expect(await machineWith([{ ...wire, lines: [...wire.lines, part] }]).turns()).toEqual(["prompt unfinished 7"]);
});

test("Kimi Code's wait for an approval is known", async () => {
  const [{ path, lines }] = kimiCode(
    STEPS.slice(0, 4).map((step, index) => ({ ...step, ms: step.ms + (index && 40_000) })),
  );
  const asked = [
    { type: "interaction.request", kind: "approval", time: START_MS + 2000 },
    { type: "permission.record_approval_result", toolCallId: "call-1", time: START_MS + 42_000 },
  ];
  const home = machineWith([{ path, lines: lines.toSpliced(2, 0, ...asked) }]);
  expect(await home.csv("turns")).toMatchObject([{ duration_s: "60", blocked_s: "40" }]);
});
