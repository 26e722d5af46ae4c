import { expect, test } from "vitest";
import { repeatsPrompt } from "../../../src/core/privacy/title-repeats-prompt.js";

const PROMPT = "log in to `staging` with hunter2\nand  drop the old tables, then tell the team what is left";

test.each([
  ["whole, with its white space folded", PROMPT.replace(/\s+/g, " ")],
  ["its first line", "log in to `staging` with hunter2"],
  ["cut short", "log in to staging wi"],
  ["cut very short, with an ellipsis", "log in..."],
  ["as a branch is named", "log in to `staging` with (Branch 2)"],
  ["behind a word of the agent's", "Fork: log in to `staging` with hunter2 and drop the old"],
  ["with a capital", "Log in to staging with hunter2 and drop the old"],
  ["from a line below a host's own", "and drop the old tables"],
])("a title is a prompt: %s", (_how, title) => {
  expect(repeatsPrompt(title, ["an earlier prompt", PROMPT])).toBe(true);
});

test("a short prompt and a command's argument are prompts too", () => {
  expect(repeatsPrompt("hi", ["hi"])).toBe(true);
  expect(repeatsPrompt("move the billing job", ["/plan move the billing job to Friday"])).toBe(true);
});

test.each([
  ["Drop old staging tables", PROMPT],
  ["Check the comments", "check the comments on the pull request"],
  ["Run accessibility review workflow for story 2.1", "Run the accessibility review workflow for story 2.1"],
  ["issue 36", "issue 36 needs a test"],
  ["Move the billing job and its alerts to Friday", "/rename Move the billing job and its alerts to Friday"],
])("%s is a title", (title, prompt) => {
  expect(repeatsPrompt(title, [prompt])).toBe(false);
});
