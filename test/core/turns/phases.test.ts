import { describe, expect, test } from "vitest";
import { listPhaseChanges } from "../../../src/core/turns/phases.js";
import { claude } from "../../support/machine.js";
import { conversationOf } from "../../support/reading.js";

describe("phases", () => {
  test("follow the tool calls, and a glance at a file changes none", () => {
    const chat = claude().prompt(0).tool(1, "Grep").tool(1, "Edit").tool(1, "Read").tool(1, "Edit");
    chat.tool(1, "Bash", { command: "npm test" }).tool(1, "Bash", { command: "git commit" }).tool(1, "Agent").reply(1);
    expect(listPhaseChanges(conversationOf(chat).turns[0]).map(({ phase }) => phase)).toEqual([
      "research",
      "implementation",
      "verification",
      "review",
      "external",
    ]);
  });
});
