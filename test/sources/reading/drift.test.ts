import { describe, expect, test } from "vitest";
import * as other from "../../../fixtures/builders/others.js";
import { BUILDERS } from "../../../fixtures/builders/scripted/index.js";
import { STEPS } from "../../../fixtures/builders/scripted/script.js";
import { claude, machine } from "../../support/machine.js";
import { database } from "../../support/opencode-database.js";
import { machineWith } from "../../support/saved-files.js";

const problemsOf = async (home) => (await home.json("doctor")).problems.map(({ problem }) => problem);
const DRIFT = [expect.stringContaining("gives no turn")];

describe("a conversation that gives no turn is reported", () => {
  test.each([
    ["claude-code", '"type":"user"', '"type":"human"'],
    ["claude-code", '"type":"assistant"', '"type":"answer"'],
    ["codex", '"type":"event_msg"', '"type":"event"'],
    ["gemini-cli", '"type":"gemini"', '"type":"model"'],
    ["pi", '"type":"message"', '"type":"entry"'],
    ["amp", '"role":', '"sender":'],
    ["goose", '"role":"user"', '"role":"human"'],
    ["hermes", '"role":"assistant"', '"role":"ai"'],
  ])("%s, with %s as %s", async (source, before, after) => {
    const files = JSON.stringify(BUILDERS[source][0](STEPS.slice(0, 4), "Title")).replaceAll(before, after);
    expect(await problemsOf(machineWith(JSON.parse(files)))).toEqual(DRIFT);
  });

  test("in a database whose other chats are good, for as long as it is there", async () => {
    const home = machine();
    const { insert, add } = database(home);
    add("ses_1", other.openCodeMessages());
    insert("session", "ses_2", null, "/code/api", "Newer", 0);
    add("ses_2", [other.openCodePrompt(200), other.openCodeStep(200, 210, { role: "model", finish: "stop" })]);
    expect((await home.run("import")).stderr).toContain("gives no turn");
    add("ses_1", [other.openCodePrompt(300)]);
    expect(await problemsOf(home)).toEqual(DRIFT);
  });
});

describe("there is no alarm for", () => {
  test("prompts that got no reply, even if they quote one", async () => {
    const chat = claude().prompt(0, '{"role":"assistant"}').prompt(5).prompt(5);
    expect(await problemsOf(machine(chat))).toEqual([]);
  });

  test("a reply that the client made up", async () => {
    const chat = claude().prompt(0, "<command-name>/model</command-name>").reply(1, "No response requested.");
    chat.records.at(-1).message.model = "<synthetic>";
    expect(await problemsOf(machine(chat))).toEqual([]);
  });

  test("a first reply that is still being written", async () => {
    const home = machine();
    const { info } = other.openCodeStep(0, 0, {});
    const begun = { info: { ...info, time: { created: info.time.created } }, parts: [] };
    database(home).add("ses_1", [other.openCodePrompt(0), begun]);
    expect(await problemsOf(home)).toEqual([]);
  });
});
