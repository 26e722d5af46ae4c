import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { linesOf } from "../fixtures/builders/log.js";
import * as other from "../fixtures/builders/others.js";
import { claude, machine } from "./machine.js";

const BOTH = ["prompt done 20", "prompt interrupted 5"];
const pretty = (value) => JSON.stringify(value, null, 2);

function withFile(path, text) {
  const home = machine();
  home.write(path, text);
  home.write(".gemini/tmp/api/.project_root", "/code/api\n");
  return home;
}

test.each([
  ["pi", ".pi/agent/sessions/--code-api--/a.jsonl", linesOf(...other.piRecords()), BOTH],
  ["copilot-cli", ".copilot/session-state/a/events.jsonl", linesOf(...other.copilotRecords()), BOTH],
  ["gemini-cli", ".gemini/tmp/api/chats/session-a.jsonl", linesOf(...other.geminiRecords()), BOTH],
  [
    "gemini-cli",
    ".gemini/tmp/api/chats/session-a.json",
    pretty({ ...other.GEMINI_HEADER, messages: other.geminiMessages() }),
    BOTH,
  ],
  // The length of a lone reply is not recorded, so it is unknown and not zero.
  [
    "antigravity",
    ".gemini/antigravity/brain/a/.system_generated/logs/transcript.jsonl",
    linesOf(...other.antigravityRecords()),
    ["prompt done 20", "prompt done "],
  ],
])("%s is found at %s", async (source, path, text, turns) => {
  const home = withFile(path, text);
  expect(await home.turns()).toEqual(turns);
  expect(await home.csv("phases")).toMatchObject([{ project: "api", phase: "verification", remaining_s: "18" }]);
  expect((await home.at("2026-03-09T10:02Z").json("watch --once")).chats).toMatchObject([{ source, state: "ready" }]);
  expect((await home.json("doctor")).problems).toEqual([]);
});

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

test("a pi fork repeats its parent and adds nothing", async () => {
  const home = withFile(".pi/agent/sessions/a.jsonl", linesOf(...other.piRecords()));
  home.write(".pi/agent/sessions/b.jsonl", linesOf(...other.piRecords("pi-2")));
  expect(await home.turns()).toEqual(BOTH);
});

test("Gemini's compaction restamps the history, which is not counted again", async () => {
  const copies = other
    .geminiMessages()
    .map((message) => ({ ...message, id: `new ${message.id}`, timestamp: "2026-03-09T11:00:00Z" }));
  const home = withFile(
    ".gemini/tmp/api/chats/a.jsonl",
    linesOf(...other.geminiRecords(), { $set: { messages: copies } }),
  );
  expect(await home.turns()).toEqual(BOTH);
});

describe("Copilot", () => {
  const path = ".copilot/session-state/a/events.jsonl";
  const record = other.copilotRecord;

  test("a permission prompt needs input, and then becomes blocked_s", async () => {
    const home = withFile(path, linesOf(...other.copilotRecords().slice(0, 5))).at("2026-03-09T10:00:08Z");
    expect((await home.json("watch --once")).chats).toMatchObject([{ state: "needs-input" }]);
    home.write(path, linesOf(...other.copilotRecords().slice(0, 6)));
    expect((await home.json("watch --once")).chats).toMatchObject([{ state: "working" }]);
    expect(await home.csv("turns")).toMatchObject([{ blocked_s: "4" }]);
  });

  test("a question ends a turn, and a background subagent holds the next open", async () => {
    const records = [
      ...other.copilotRecords().slice(0, 2),
      record(3, "tool.execution_start", { toolCallId: "q", toolName: "ask_user" }),
      record(30, "tool.execution_complete", { toolCallId: "q" }),
      record(31, "tool.execution_start", {
        toolCallId: "t",
        toolName: "task",
        arguments: { mode: "background", name: "n" },
      }),
      record(31, "subagent.started", { toolCallId: "t" }, "t"),
      record(31, "tool.execution_complete", { toolCallId: "t" }),
      record(33, "assistant.message", { content: "Waiting." }),
      record(40, "user.message", { content: "your task" }, "t"),
      record(90, "subagent.completed", { toolCallId: "t" }, "t"),
      record(91, "system.notification", { kind: { agentId: "n" } }),
      record(95, "assistant.message", { content: "Done." }),
    ];
    expect(await withFile(path, linesOf(...records)).turns()).toEqual(["prompt asked 3", "answer done 65"]);
  });
});

describe("OpenCode", () => {
  /** Its database, left open as the agent leaves it, so that new rows are only in the write-ahead log. */
  function database(home) {
    const db = new Database(home.write(".local/share/opencode/opencode.db", ""));
    onTestFinished(() => db.close());
    db.exec(`pragma journal_mode = wal;
      create table session (id, parent_id, directory, title, time_updated);
      create table message (id, session_id, time_created, time_updated, data);
      create table part (id, message_id, session_id, data);
      create table session_message (id, session_id, type, seq, time_updated, data);`);
    const insert = (table, ...row) => db.prepare(`insert into ${table} values (${row.map(() => "?")})`).run(...row);
    let made = 100;
    const add = (session, messages) => {
      for (const { info, parts } of messages) {
        const id = `msg_${made++}`;
        insert("message", id, session, info.time.created, info.time.created, JSON.stringify(info));
        for (const part of parts) insert("part", id, id, session, JSON.stringify(part));
      }
    };
    insert("session", "ses_1", null, "/code/api", "Fix it", 0);
    return { db, insert, add };
  }

  test("its database is read while in use and never written, and its export is the same chat", async () => {
    const home = machine();
    const { db, add } = database(home);
    add("ses_1", other.openCodeMessages().slice(0, 3));
    expect(await home.turns()).toEqual(BOTH.slice(0, 1));
    add("ses_1", other.openCodeMessages().slice(3));
    const before = [db.name, `${db.name}-wal`].map((path) => readFileSync(path));
    expect(await home.turns()).toEqual(BOTH);
    expect([db.name, `${db.name}-wal`].map((path) => readFileSync(path))).toEqual(before);
    home.write("export.json", `Exporting session: ses_1\n${pretty(other.openCodeExport())}`);
    expect(await home.json("import export.json")).toMatchObject({ chats: 1, turns: 0 });
  });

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

describe("drift", () => {
  test("an unknown file, or one with no prompts, is reported once and stays listed by doctor", async () => {
    const chat = claude().reply(1);
    const home = machine(chat);
    const unknown = home.write(".codex/sessions/new.jsonl", '{"v":2}\n');
    const first = await home.run("import --json");
    expect(JSON.parse(first.stdout).unrecognised).toEqual([unknown]);
    expect(first.stderr).toContain("replies and no prompts");
    expect((await home.save(chat.reply(1)).run("import")).stderr).toBe("");
    expect((await home.json("doctor")).problems.map(({ path }) => path)).toEqual([home.path(chat.path), unknown]);
    expect((await home.save(chat.turn(1, 1)).json("doctor")).problems).toHaveLength(1);
  });

  test("doctor tells whether hooks are installed and firing, and warns of the ceiling until it is lifted", async () => {
    const home = machine(claude("run", { headless: true }).turn(0, 5));
    expect(await home.text("doctor")).toMatch(/claude-code +1 +1 .*not installed.*nem\s+setup\s+--wait-ceiling 0/s);
    await home.text("setup --yes --wait-ceiling 0");
    await home.run("hook", { input: "nonsense" });
    await home.run("hook", { input: '{"session_id":"run","hook_event_name":"Stop"}' });
    expect(await home.json("doctor")).toMatchObject({
      hooks: [{ installed: true, last_fired: "2026-03-20T12:00:00.000Z" }, { installed: false }],
      hook_log: { lines: [expect.stringContaining("not a JSON object")] },
      warnings: [],
    });
  });
});
