import { describe, expect, test } from "vitest";
import * as other from "../../fixtures/builders/others.js";
import { machine } from "../support/machine.js";
import { database } from "../support/opencode-database.js";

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
