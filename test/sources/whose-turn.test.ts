import { describe, expect, test } from "vitest";
import { linesOf } from "../../fixtures/builders/log.js";
import { copilotRecord, copilotRecords, piRecords } from "../../fixtures/builders/others.js";
import { uuidOf } from "../../fixtures/builders/transcript.js";
import { second } from "../support/board.js";
import { claude, codex, machine } from "../support/machine.js";
import { turnsOf } from "../support/reading.js";

const split = async (home) => {
  const { agent_s, human_s } = await home.total();
  return { agent_s, human_s };
};

describe("a turn that a machine began is automatic", () => {
  const observed = "<observed_from_primary_session>Read a.ts</observed_from_primary_session>";

  test.each([
    ["a memory plugin's observer", claude("observer", { headless: true }).turn(0, 5, observed)],
    ["a scheduled task", claude().turn(0, 5, '<scheduled-task name="digest">sum up</scheduled-task>')],
    ["a Codex automation", codex().prompt(0, "Automation: Digest\nAutomation ID: digest\nsum up").reply(5)],
    [
      "one that only its header shows",
      codex("t", { header: { thread_source: "automation" } })
        .prompt(0)
        .reply(5),
    ],
    ["a heartbeat", codex().prompt(0, "<heartbeat>check</heartbeat>").reply(5)],
  ])("%s", (_, chat) => {
    expect(turnsOf(chat)).toEqual(["automatic done 5"]);
  });

  test("Copilot's schedule", () => {
    const scheduled = [
      copilotRecord(600, "user.message", { content: "check", source: "schedule-1" }),
      copilotRecord(605, "assistant.message", { content: "Fine." }),
    ];
    expect(turnsOf({ records: [...copilotRecords(), ...scheduled] }).at(-1)).toBe("automatic done 5");
  });

  test("but a person may reply to a scheduled run, or quote an observer", () => {
    const scheduled = codex("t", { header: { thread_source: "automation" } })
      .prompt(0)
      .reply(5);
    expect(turnsOf(scheduled.prompt(60).reply(9))).toEqual(["automatic done 5", "prompt done 9"]);
    expect(turnsOf(claude().turn(0, 5, `what is ${observed}?`))).toEqual(["prompt done 5"]);
  });
});

test("a chat that Codex imported has only the turns that followed", () => {
  const chat = codex().record(0, "event_msg", { type: "task_started", turn_id: "external-import-turn-1" });
  expect(turnsOf(chat.said(0, "typed elsewhere").reply(0).prompt(30).reply(9))).toEqual(["prompt done 9"]);
});

test("a prompt of attachments alone begins a turn", () => {
  const attached = "<system_instruction>\nThe user has attached these files: log.txt\n</system_instruction>";
  expect(turnsOf(claude().turn(0, 5, attached))).toEqual(["prompt done 5"]);
  const withInstructions = `<system_instruction>\n${"You work in a host app. ".repeat(20)}</system_instruction>\n\n${attached}`;
  expect(turnsOf(claude().turn(0, 5, withInstructions))).toEqual(["prompt done 5"]);
  expect(turnsOf(codex().prompt(0, withInstructions).reply(5))).toEqual(["prompt done 5"]);
});

test("a pause is human time only if the person ends it", async () => {
  const chat = claude().turn(0, 10).notification(600, "timer").reply(10).turn(40, 10);
  expect(await split(machine(chat))).toEqual({ agent_s: 30, human_s: 40 });
});

describe("delegated work is agent time of its chat", () => {
  test("a teammate's, but not its idle time between assignments", async () => {
    const mate = claude("chat-1", { agent: "mate", start: second(5) })
      .prompt(0)
      .tool(599, "Bash")
      .reply(0)
      .turn(7200, 60);
    expect(await split(machine(claude().turn(0, 10), mate))).toEqual({ agent_s: 665, human_s: 0 });
  });

  test("a Codex child's, after the parent's turn has ended", async () => {
    const source = { subagent: { thread_spawn: { parent_thread_id: "parent" } } };
    const child = codex("child", { start: second(5), header: { source } })
      .prompt(0)
      .call(1, "exec_command")
      .result(590)
      .reply(4);
    expect(await split(machine(codex("parent").prompt(0).reply(10), child))).toEqual({ agent_s: 600, human_s: 0 });
  });
});

describe("a turn with a long silence", () => {
  test.each([
    [
      "an edit that waited overnight",
      claude()
        .prompt(0)
        .tool(30 * 3600, "Edit")
        .reply(1),
      0,
    ],
    ["a command that outlasted its own limit", claude().prompt(0).tool(3600, "Bash", { command: "make" }).reply(1), 0],
    [
      "a command that was given the time",
      claude().prompt(0).tool(3600, "Bash", { command: "make", timeout: 4e6 }).reply(1),
      1,
    ],
  ])("is cited only if something ran through it: %s", async (_, chat, cited) => {
    const { rows } = await machine(chat).json([
      "sql",
      "select sum(finished) as cited, count(*) as turns from nem_turns",
    ]);
    expect(rows).toEqual([{ cited, turns: 1 }]);
  });
});

test("a copy with mixed session ids counts once, with its original or without", async () => {
  const original = claude(uuidOf("old")).turn(0, 5).turn(10, 6);
  const copy = original.fork(uuidOf("new"));
  for (const record of copy.records) if (record.type === "user") record.sessionId = original.id;
  copy.turn(60, 7);
  for (const files of [[copy], [original, copy]])
    expect((await machine(...files).turns()).sort()).toEqual(["prompt done 5", "prompt done 6", "prompt done 7"]);
});

test("chats that were prompted in the same millisecond are no forks", async () => {
  const home = machine();
  const later = piRecords("pi-2").map((record, index) =>
    index > 1 ? { ...record, timestamp: record.timestamp.replace(".000", ".500") } : record,
  );
  home.write(".pi/agent/sessions/a/1.jsonl", linesOf(...piRecords("pi-1")));
  home.write(".pi/agent/sessions/b/2.jsonl", linesOf(...later));
  expect(await home.total()).toMatchObject({ chats: 2, turns: 4 });
});
