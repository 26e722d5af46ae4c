import { test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import { antigravityRecords } from "../../fixtures/builders/others.js";
import { expectToBeFound } from "../support/other-agents.js";

test("Antigravity is found at its default place", async () => {
  const path = ".gemini/antigravity/brain/a/.system_generated/logs/transcript.jsonl";
  // The length of a lone reply is not recorded, so it is unknown and not zero.
  await expectToBeFound("antigravity", path, linesOf(...antigravityRecords()), ["prompt done 20", "prompt done "]);
});
