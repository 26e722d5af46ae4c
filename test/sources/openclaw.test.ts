import { expect, test } from "vitest";
import { openclawFile } from "../../fixtures/builders/scripted/logs.js";
import { START_MS, STEPS, TEXT } from "../../fixtures/builders/scripted/script.js";
import { machineWith } from "../support/saved-files.js";

test("OpenClaw's heartbeat is no person's prompt, and what its gateway delivers is no reply", async () => {
  const [{ path, lines }] = openclawFile(STEPS.slice(0, 4));
  const at = (seconds, message) => ({ type: "message", timestamp: new Date(START_MS + seconds * 1000), message });
  const later = [
    at(30, { role: "assistant", provider: "openclaw", stopReason: "stop", content: TEXT }),
    at(1800, { role: "user", content: "Read HEARTBEAT.md if it exists" }),
    at(1803, { role: "assistant", stopReason: "stop", content: TEXT }),
  ];
  expect(await machineWith([{ path, lines: [...lines, ...later] }]).turns()).toEqual([
    "prompt done 20",
    "automatic done 3",
  ]);
});
