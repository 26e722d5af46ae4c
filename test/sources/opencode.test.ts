import { describe, expect, test } from "vitest";
import * as other from "../../fixtures/builders/others.js";
import { machine } from "../support/machine.js";
import { database } from "../support/opencode-database.js";
import { BOTH, pretty } from "../support/other-agents.js";

describe("OpenCode", () => {
  test("a child session belongs to its parent, and a fork adds only its own turns", async () => {
    const home = machine();
    const { insert, add } = database(home);
    insert("session", "ses_child", "ses_1", "/code/api", "Child", 0);
    insert("session", "ses_0", null, "/code/api", "Fix it (fork #1)", 0);
    const reply = (from, to) => [other.openCodePrompt(from), other.openCodeStep(from, to, { finish: "stop" })];
    add("ses_1", other.openCodeMessages());
    add("ses_child", reply(3, 9));
    add("ses_0", [...other.openCodeMessages(), ...reply(200, 207)]);
    expect((await home.csv("turns")).map(({ chat, duration_s }) => `${chat} ${duration_s}`)).toEqual([
      "ses_1 20",
      "ses_1 5",
      "ses_0 7",
    ]);
  });

  test("messages with their parts inline are read too, and a question ends a turn", async () => {
    const home = machine();
    const { insert } = database(home);
    const at = (seconds) => Date.parse("2026-03-09T10:00:00Z") + seconds * 1000;
    const question = {
      type: "tool",
      id: "q",
      name: "question",
      state: { status: "completed" },
      time: { ran: at(4), completed: at(30) },
    };
    const rows = [
      ["user", { text: "go", time: { created: at(0) } }],
      ["assistant", { finish: "tool-calls", content: [question], time: { created: at(1), completed: at(30) } }],
      ["assistant", { finish: "stop", content: [], time: { created: at(30), completed: at(36) } }],
    ];
    for (const [seq, [type, data]] of rows.entries())
      insert("session_message", seq, "ses_1", type, seq, at(36), JSON.stringify(data));
    expect(await home.turns()).toEqual(["prompt asked 4", "answer done 6"]);
  });

  test("a layout that nem does not know is said to be so", async () => {
    const home = machine();
    database(home).db.exec("drop table message; drop table session_message; create table project (id)");
    expect((await home.run("import")).stderr).toContain("a layout that this nem does not know");
  });
});

const stateOf = async (home) => (await home.at("2026-03-09T10:03Z").json("watch --once")).chats[0].state;

describe("OpenCode 1", () => {
  function failedCall(error) {
    const { info, parts } = other.openCodeStep(0, 11, { finish: "tool-calls" }, "bash");
    return { info, parts: [{ ...parts[0], state: { ...parts[0].state, status: "error", error } }] };
  }

  test.each([
    ["The user rejected permission to use this specific tool call.", "ready"],
    ["The user rejected permission to use this specific tool call with the following feedback: no", "working"],
  ])("after %j the chat is %s", async (error, state) => {
    const home = machine();
    database(home).add("ses_1", [other.openCodePrompt(0), failedCall(error)]);
    expect(await stateOf(home)).toBe(state);
  });

  test("a `!` command is no turn and no agent time", async () => {
    const home = machine();
    const text = "The following tool was executed by the user";
    const notice = { ...other.openCodePrompt(100), parts: [{ type: "text", text, synthetic: true }] };
    const turn = other.openCodeMessages().slice(0, 3);
    database(home).add("ses_1", [...turn, notice, other.openCodeStep(100, 150, {}, "bash")]);
    expect(await home.turns()).toEqual(["prompt done 20"]);
    expect((await home.total()).agent_s).toBe(20);
    expect(await stateOf(home)).toBe("ready");
  });

  test("the files from before its database are read, and count once beside it", async () => {
    const home = machine();
    const save = (path, value) => home.write(`.local/share/opencode/storage/${path}.json`, JSON.stringify(value));
    save("session/p/ses_1", { id: "ses_1", projectID: "p", directory: "/code/api" });
    for (const [index, { info, parts }] of other.openCodeMessages().entries()) {
      save(`message/ses_1/msg_${index}`, info);
      save(`part/msg_${index}/prt_0`, parts[0]);
    }
    expect(await home.turns()).toEqual(BOTH);
    database(home).add("ses_1", other.openCodeMessages());
    expect(await home.turns()).toEqual(BOTH);
  });
});

describe("an export of OpenCode 2", () => {
  const { openCodeInline: message, openCodeInlineCall: call } = other;
  const prompt = (seconds) => message("user", seconds, undefined, { text: "fix it" });
  const reply = (from, to) =>
    message("assistant", from, to, { finish: "stop", content: [{ type: "text", text: "Done." }] });
  const calling = (from, to, state) =>
    message("assistant", from, to, { finish: "tool-calls", content: [call(from + 2, to, state)] });

  async function imported(...messages) {
    const home = machine();
    const info = { id: "ses_1", location: { directory: "/code/api" } };
    await home.text(["import", home.write("export.json", pretty({ info, messages }))]);
    return home;
  }

  test("gives its turns and its project", async () => {
    const idle = message("idle", 21, undefined, { outcome: "succeeded" });
    const home = await imported(prompt(0), calling(0, 11, { status: "completed" }), reply(11, 20), idle);
    expect(await home.turns()).toEqual(["prompt done 20"]);
    expect(await home.csv("chats")).toMatchObject([{ project: "api" }]);
  });

  test("a declined call ends its turn", async () => {
    const error = { type: "aborted", message: "The user declined this tool call" };
    const home = await imported(prompt(0), calling(0, 11, { status: "error", error }));
    expect(await home.turns()).toEqual(["prompt interrupted 11"]);
  });

  test("a `!` command is no turn, and an answer to it is", async () => {
    const text = "The following shell command was executed by the user: ls";
    const command = [message("shell", 100, 130), message("synthetic", 130, undefined, { text })];
    expect(await stateOf(await imported(prompt(0), reply(0, 20), ...command))).toBe("ready");
    const answered = await imported(prompt(0), reply(0, 20), ...command, reply(130, 135));
    expect(await answered.turns()).toEqual(["prompt done 20", "prompt done 5"]);
  });

  test("what closes a dead process's call adds no time", async () => {
    const error = { type: "aborted", message: "Tool execution interrupted: shell" };
    const home = await imported(prompt(0), calling(0, 900, { status: "error", error }), prompt(900), reply(900, 910));
    expect(await home.turns()).toEqual(["prompt unfinished 2", "prompt done 10"]);
  });
});
