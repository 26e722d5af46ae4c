/** The person's own commands, and what a resumed client writes, in the agents that have no test file of their own for it. */

import { expect, test } from "vitest";
import { copilotRecord } from "../../fixtures/builders/others.js";
import { BUILDERS } from "../../fixtures/builders/scripted/index.js";
import { START_MS, STEPS } from "../../fixtures/builders/scripted/script.js";
import { machineWith } from "../support/saved-files.js";

const LATER_S = 900;
const LATER_MS = START_MS + LATER_S * 1000;
const piEntry = (message) => ({ type: "message", timestamp: new Date(LATER_MS).toISOString(), message });

function continued(build, steps, records) {
  const [main, ...beside] = build(STEPS.slice(0, steps));
  return machineWith([{ ...main, lines: [...main.lines, ...records] }, ...beside]).at(LATER_MS + 10_000);
}

test.each([
  ["pi", [piEntry({ role: "bashExecution", command: "ls" })]],
  [
    "copilot-cli",
    [
      copilotRecord(LATER_S - 30, "tool.user_requested", { toolCallId: "own" }),
      copilotRecord(LATER_S, "tool.execution_complete", { toolCallId: "own", isUserRequested: true }),
    ],
  ],
])("a `!` command in %s is no turn and no agent time", async (source, records) => {
  const home = continued(BUILDERS[source][0], 4, records);
  expect(await home.turns()).toEqual(["prompt done 20"]);
  expect((await home.total()).agent_s).toBe(20);
  expect((await home.json("watch --once")).chats).toMatchObject([{ state: "ready" }]);
});

const KIMI_RESULT = { output: "Tool execution was interrupted before its result was recorded." };

test.each([
  ["copilot-cli", 0, [copilotRecord(LATER_S, "session.resume"), copilotRecord(LATER_S, "abort")]],
  [
    "kimi-code",
    0,
    [{ type: "context.append_loop_event", time: LATER_MS, event: { type: "tool.result", result: KIMI_RESULT } }],
  ],
  ["openclaw", 1, [piEntry({ role: "toolResult", content: "[openclaw] missing tool result in session history" })]],
])("what a resumed %s writes to close the open call adds no time", async (source, format, records) => {
  expect(await continued(BUILDERS[source][format], 2, records).turns()).toEqual(["prompt unfinished 2"]);
});
