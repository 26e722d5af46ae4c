import { describe, expect, test } from "vitest";
import { linesOf } from "../../../fixtures/builders/log.js";
import { codex, machine } from "../../support/machine.js";
import { withFile } from "../../support/other-agents.js";
import { turnsOf } from "../../support/reading.js";

test("a rollout with no times is a chat with no duration", async () => {
  const nem = machine();
  nem.write(
    ".codex/sessions/old.jsonl",
    '{"id":"b","timestamp":"2025-08-01T10:00:00Z","instructions":""}\n{"type":"message"}\n',
  );
  expect(await nem.json("import")).toMatchObject({ chats: 1, turns: 0, unrecognised: [] });
  expect(await nem.total()).toMatchObject({ first: null, turn_p50_s: null });
});

describe("history", () => {
  test("that a Codex fork restamps is not booked again", async () => {
    const parent = codex("parent").prompt(0).reply(60);
    const fork = codex("fork", { start: "2026-03-10T10:00:00Z", header: { forked_from_id: "parent" } });
    for (const { type, payload } of parent.records) fork.record(0, type, payload);
    fork.prompt(5).reply(7);
    expect(await machine(parent, fork).turns()).toEqual(["prompt done 60", "prompt done 7"]);
    expect(await machine(fork).turns()).toEqual(["prompt done 7"]);
  });

  test("of a Codex subagent's subagent belongs to the chat at the top", async () => {
    const under = (id, parent_thread_id) =>
      codex(id, { header: { source: { subagent: { thread_spawn: { parent_thread_id } } } } });
    const nem = machine(codex("root").prompt(0).reply(3000), under("child", "root").prompt(1).reply(1));
    expect((await nem.total()).active_s).toBe(1802);
    expect(await nem.save(under("grandchild", "child").prompt(1500).reply(1)).total()).toMatchObject({
      active_s: 3000,
      chats: 1,
    });
  });
});

describe("a Codex turn", () => {
  test.each([false, true])("runs from mark to mark (paginated: %s)", (paginated) => {
    const chat = codex("t", { paginated }).begin(0).said(1, "go").say(2).said(1, "and this").say(2).end(1);
    expect(turnsOf(chat.prompt(30).abort(3))).toEqual(["prompt done 7", "prompt interrupted 3"]);
  });

  test("is split at a question", () => {
    expect(turnsOf(codex().prompt(0).call(4, "request_user_input").result(90, "{}").say(3).end(1))).toEqual([
      "prompt asked 4",
      "answer done 4",
    ]);
  });

  test("is automatic with no prompt, unfinished with no end, and an error with nothing said", () => {
    const chat = codex().begin(0).reply(2).prompt(5).say(3).prompt(600).end(1);
    expect(turnsOf(chat)).toEqual(["automatic done 2", "prompt unfinished 3", "prompt error 1"]);
  });

  test("is inferred in a file from before the marks, whose invented marks are ignored", () => {
    const chat = codex().said(0, "go").call(1, "shell").result(2).say(1);
    chat.record(500, "event_msg", { type: "task_complete", turn_id: "rollout-1" }).said(0, "more").say(5);
    expect(turnsOf(chat)).toEqual(["prompt done 4", "prompt done 5"]);
  });
});

test("a title is read from the index beside the transcripts, where the last one counts", async () => {
  const home = withFile(".codex/sessions/rollout-2026-03-09T10-00-00-t1.jsonl", codex("t1").prompt(0).reply(5).text);
  home.write(".codex/session_index.jsonl", linesOf({ id: "t1", thread_name: "Old" }, { id: "t1", thread_name: "New" }));
  expect(await home.csv("chats")).toMatchObject([{ title: "New" }]);
});
