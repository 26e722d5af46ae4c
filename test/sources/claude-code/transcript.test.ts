import { describe, expect, test } from "vitest";
import { sumApprovalWaitsMs } from "../../../src/core/turns/turn.js";
import { claude } from "../../support/machine.js";
import { conversationOf, turnsOf } from "../../support/reading.js";

describe("a Claude Code turn", () => {
  test("ends at its own last event, not at the next prompt or at bookkeeping", () => {
    const chat = claude().prompt(0).tool(3, "Read").reply(2).record(180, { type: "system", subtype: "away_summary" });
    expect(turnsOf(chat.turn(600, 4))).toEqual(["prompt done 6", "prompt done 4"]);
  });

  test("is done after a reply with no stop reason, and is extended by more work", () => {
    const chat = claude().prompt(0).assistant(2, { type: "text", text: "Done." }, null);
    expect(turnsOf(chat)).toEqual(["prompt done 2"]);
    expect(turnsOf(chat.user(1, "Stop hook feedback: lint", { isMeta: true }).tool(5, "Edit").reply(1))).toEqual([
      "prompt done 10",
    ]);
  });

  test("is split at a question, and the wait for the answer is in neither part", () => {
    expect(turnsOf(claude().prompt(0).call(5, "AskUserQuestion").result(300).reply(7))).toEqual([
      "prompt asked 5",
      "answer done 7",
    ]);
  });

  test("can be interrupted, fail, or stop in a tool", () => {
    const chat = claude().prompt(0).call(1, "Bash").interrupt(3).prompt(9).apiError(2).prompt(9).call(1, "Bash");
    expect(turnsOf(chat)).toEqual(["prompt interrupted 4", "prompt error 2", "prompt unfinished 1"]);
  });

  test("is held open by its background subagent until the result has a reply", () => {
    const chat = claude().prompt(0).launchSubagent(1, "a1").reply(1);
    expect(turnsOf(chat)).toEqual(["prompt unfinished 2"]);
    expect(turnsOf(chat.notification(20, "a1").reply(1))).toEqual(["prompt done 23"]);
  });

  test("is left unfinished by a prompt typed while its subagent runs", () => {
    const chat = claude().prompt(0).launchSubagent(1, "a1").reply(1).turn(10, 3).notification(20, "a1").reply(1);
    expect(turnsOf(chat)).toEqual(["prompt unfinished 2", "prompt done 3", "automatic done 1"]);
  });

  test("takes in a subagent's result that is delivered just after its last reply", () => {
    const chat = claude().prompt(0).launchSubagent(1, "a1").call(1, "TaskOutput");
    chat
      .result(9, { task: { task_id: "a1", status: "completed" } })
      .reply(1)
      .notification(1, "a1")
      .reply(2);
    expect(turnsOf(chat)).toEqual(["prompt done 15"]);
  });

  test("is not held open by a background shell", () => {
    expect(turnsOf(claude().prompt(0).launchShell(1, "b1").reply(1).notification(60, "b1").reply(3))).toEqual([
      "prompt done 2",
      "automatic done 3",
    ]);
  });

  test("is not stretched to the resume that reports its subagent lost", () => {
    const chat = claude().prompt(0).launchSubagent(1, "a1").reply(1);
    chat.notification(86_400, "a1", "stopped", "No completion record was found").turn(0, 4);
    expect(turnsOf(chat)).toEqual(["prompt unfinished 2", "prompt done 4"]);
  });

  test("absorbs a prompt queued during a tool", () => {
    const queued = { type: "attachment", attachment: { type: "queued_command", prompt: "also this" } };
    expect(turnsOf(claude().prompt(0).tool(6, "Bash").record(0, queued).reply(1))).toEqual(["prompt done 8"]);
  });

  test("comes from a slash command only if the agent replies", () => {
    const command = (chat, name) =>
      chat.user(10, `<command-name>/${name}</command-name>`).user(0, "<local-command-stdout>ok");
    expect(turnsOf(command(command(claude(), "cost"), "goal").reply(5))).toEqual(["prompt done 5"]);
  });

  test("does not come from a prompt with no reply, which is kept apart", () => {
    const { turns, unanswered } = conversationOf(claude().prompt(0).turn(5, 2));
    expect([turns.length, unanswered.length]).toEqual([1, 1]);
  });

  test("starts at text after the editor's context, and not at context alone", () => {
    const context = "<ide_opened_file>a.ts</ide_opened_file>";
    expect(turnsOf(claude().turn(0, 2, `${context}<div> is empty`).user(5, context).reply(1))).toEqual([
      "prompt done 8",
    ]);
  });

  test("records a permission wait where the client marks it", () => {
    const chat = claude().prompt(0).call(1, "Bash");
    const toolUseId = chat.records.at(-1).message.content[0].id;
    chat.bookkeeping({ type: "call-started", toolUseId, timestamp: "2026-03-09T10:00:09Z" }).result(10);
    chat.records.at(-1).permissionDecision = { source: "user_temporary" };
    expect(conversationOf(chat.reply(1).turn(5, 1)).turns.map(sumApprovalWaitsMs)).toEqual([8000, null]);
  });
});
