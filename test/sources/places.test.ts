import { expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import * as other from "../../fixtures/builders/others.js";
import { machine } from "../support/machine.js";

test("each agent's own variable moves its place", async () => {
  const home = machine();
  home.write("p/sessions/a.jsonl", linesOf(...other.piRecords()));
  home.write("c/session-state/a.jsonl", linesOf(...other.copilotRecords()));
  home.write("g/.gemini/tmp/x/chats/a.jsonl", linesOf(...other.geminiRecords()));
  const variables = {
    PI_CODING_AGENT_DIR: home.path("p"),
    COPILOT_HOME: home.path("c"),
    GEMINI_CLI_HOME: home.path("g"),
  };
  expect(await home.json("import", variables)).toMatchObject({ files: 3, turns: 6 });
});
