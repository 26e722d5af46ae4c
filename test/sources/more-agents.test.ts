/** What is particular to an agent, beyond the conformance suite. */

import { expect, test } from "vitest";
import * as logs from "../../fixtures/builders/scripted/logs.js";
import { START_MS, STEPS, TEXT } from "../../fixtures/builders/scripted/script.js";
import { replayChanges } from "../../src/sources/vscode-copilot/index.js";
import { machineWith } from "../support/saved-files.js";

const PLAIN = STEPS.slice(0, 4);

test("OpenClaw's heartbeat is no person's prompt, and what its gateway delivers is no reply", async () => {
  const [{ path, lines }] = logs.openclawFile(PLAIN);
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

test("Kimi Code's wait for an approval is known", async () => {
  const [{ path, lines }] = logs.kimiCode(PLAIN.map((step, index) => ({ ...step, ms: step.ms + (index && 40_000) })));
  const asked = [
    { type: "interaction.request", kind: "approval", time: START_MS + 2000 },
    { type: "permission.record_approval_result", toolCallId: "call-1", time: START_MS + 42_000 },
  ];
  const home = machineWith([{ path, lines: lines.toSpliced(2, 0, ...asked) }]);
  expect(await home.csv("turns")).toMatchObject([{ duration_s: "60", blocked_s: "40" }]);
});

test("VS Code's changes are replayed, but for those to no place or past the end of a list", () => {
  const changes = [
    { kind: 0, v: { requests: [{ parts: ["a", "b"] }], gone: 1 } },
    { kind: 2, k: ["requests", 0, "parts"], v: ["c"], i: 1 },
    { kind: 3, k: ["gone"] },
    { kind: 1, k: ["requests", 4e9], v: 1 },
    { kind: 1, k: ["missing", "key"], v: 1 },
    { kind: 1, k: ["__proto__", "polluted"], v: 1 },
  ];
  expect(replayChanges(changes)).toEqual({ requests: [{ parts: ["a", "c"] }] });
  expect({}).not.toHaveProperty("polluted");
});
