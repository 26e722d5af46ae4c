import { describe, expect, test } from "vitest";
import { SHELL_COMMAND } from "../../src/core/events.js";
import { observeTranscript } from "../../src/core/status/from-transcript.js";
import { buildTurns } from "../../src/core/turns.js";

const START_MS = Date.UTC(2026, 2, 9, 10);

/** Each step is its second and its event, or only the event's kind. */
function conversationOf(...steps) {
  return buildTurns(
    steps.map(([second, data], index) => ({
      key: index,
      ref: 0,
      atMs: START_MS + second * 1000,
      ...(typeof data === "string" ? { kind: data } : data),
    })),
  );
}

function describeTurns({ turns }) {
  return turns.map((turn) => `${turn.trigger} ${turn.outcome} ${(turn.endedAtMs - turn.startedAtMs) / 1000}`);
}

describe("a shell command that the person types", () => {
  test("is no turn, no unanswered prompt, and leaves the chat ready", () => {
    const chat = conversationOf([0, "prompt"], [60, "reply"], [700, SHELL_COMMAND]);
    expect(describeTurns(chat)).toEqual(["prompt done 60"]);
    expect(chat.unanswered).toEqual([]);
    expect(observeTranscript(chat)).toMatchObject({ state: "ready", reason: "done" });
  });

  test("opens a turn if the model answers it", () => {
    const chat = conversationOf([0, "prompt"], [60, "reply"], [700, SHELL_COMMAND], [710, "reply"]);
    expect(describeTurns(chat)).toEqual(["prompt done 60", "prompt done 10"]);
  });

  test("is no turn where the agent marks it as one", () => {
    expect(describeTurns(conversationOf([0, "begin"], [600, SHELL_COMMAND], [600, "end"]))).toEqual([]);
  });

  test("does not split the turn that it is typed in", () => {
    const chat = conversationOf([0, "prompt"], [5, "call"], [9, SHELL_COMMAND], [20, "result"], [30, "reply"]);
    expect(describeTurns(chat)).toEqual(["prompt done 30"]);
  });
});

describe("a turn whose process died", () => {
  test("ends at its last event, and the resumed chat is ready", () => {
    const chat = conversationOf([0, "prompt"], [5, "call"], [900, "restart"], [900, "result"], [900, "interrupt"]);
    expect(describeTurns(chat)).toEqual(["prompt unfinished 5"]);
    expect(observeTranscript(chat)).toMatchObject({ state: "ready", reason: "interrupted" });
  });

  test("does not absorb the next prompt, although its end was never marked", () => {
    const chat = conversationOf(
      [0, "begin"],
      [0, "prompt"],
      [5, "call"],
      [90, "restart"],
      [95, "prompt"],
      [99, "reply"],
    );
    expect(describeTurns(chat)).toEqual(["prompt unfinished 5", "prompt done 4"]);
  });

  test("is not extended by work that the resumed client starts by itself", () => {
    const chat = conversationOf([0, "prompt"], [5, "call"], [900, "restart"], [905, "call"], [920, "reply"]);
    expect(describeTurns(chat)).toEqual(["prompt unfinished 5", "automatic done 20"]);
  });
});
