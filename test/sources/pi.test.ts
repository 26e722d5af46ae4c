import { expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import * as other from "../../fixtures/builders/others.js";
import { BOTH, expectToBeFound, withFile } from "../support/other-agents.js";

test("pi is found at its default place", async () => {
  await expectToBeFound("pi", ".pi/agent/sessions/--code-api--/a.jsonl", linesOf(...other.piRecords()));
});

test("a pi fork repeats its parent and adds nothing", async () => {
  const home = withFile(".pi/agent/sessions/a.jsonl", linesOf(...other.piRecords()));
  home.write(".pi/agent/sessions/b.jsonl", linesOf(...other.piRecords("pi-2")));
  expect(await home.turns()).toEqual(BOTH);
});
