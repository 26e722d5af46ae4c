import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitTurnByCause } from "../../../src/core/causes/segments.js";
import { collectTurnFacts } from "../../../src/core/causes/turn-facts.js";
import { assembleChat, rewindChat } from "../../../src/core/chat.js";
import { SHELL_COMMAND } from "../../../src/core/events.js";
import { hashRef } from "../../../src/core/hash.js";
import { findStalls } from "../../../src/core/runs/findings.js";
import { gatherEvidence } from "../../../src/core/status/evidence.js";
import { observeTranscript } from "../../../src/core/status/from-transcript.js";
import { buildTurns } from "../../../src/core/turns/build.js";
import { isFinished } from "../../../src/core/turns/turn.js";
import { listPastTurns } from "../../../src/forecast/past-turn.js";

const START_MS = Date.UTC(2026, 2, 9, 10);

const atSecond = (second) => START_MS + second * 1000;

/** Each step is its second and its event, or only the event's kind. */
function stamp(steps, firstKey = 0) {
  return steps.map(([second, data], index) => ({
    key: firstKey + index,
    ref: 0,
    atMs: atSecond(second),
    ...(typeof data === "string" ? { kind: data } : data),
  }));
}

function conversationOf(...steps) {
  return buildTurns(stamp(steps));
}

/** `helper` holds the steps of the subagent that `LAUNCH` starts. */
function chatOf({ main, signals = [], helper = [] }) {
  return assembleChat({
    id: "chat",
    source: "claude-code",
    primaryThread: "",
    main: stamp(main),
    log: [],
    signals: stamp(signals, 1000),
    written: [],
    subagents: new Map([["helper", stamp(helper, 2000)]]),
  });
}

const HELPER = hashRef("helper");
const LAUNCH = { kind: "task-started", task: "subagent", ref: HELPER };
const REQUEST = { kind: "signal", says: "permission", tool: "Bash" };
const toolDone = (ranS) => ({ kind: "signal", says: "tool-done", tool: "Bash", ranMs: ranS * 1000 });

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

describe("a turn's end", () => {
  test.each([
    ["a reply", true, ["reply"]],
    ["a question", true, ["question"]],
    ["an interrupt", true, ["call", "interrupt"]],
    ["an error", true, ["error"]],
    ["a call", false, ["call"]],
    ["a result", false, ["call", "result"]],
    ["a thought", false, [{ kind: "reply", more: "thought" }]],
    ["a Stop hook's feedback", false, ["reply", { kind: "note", sendsBack: true }]],
  ])("after %s: has ended is %s", (_, hasEnded, steps) => {
    const { turns } = conversationOf([0, "prompt"], ...steps.map((step) => [10, step]));
    expect(turns).toMatchObject([{ hasEnded, endedAtMs: atSecond(10) }]);
  });

  test("comes with the agent's own mark, where it marked the start", () => {
    const steps = [
      [0, "begin"],
      [0, "prompt"],
      [10, "reply"],
    ];
    expect(conversationOf(...steps).turns).toMatchObject([{ hasEnded: false, awaitsEndMark: true }]);
    expect(conversationOf(...steps, [12, "end"]).turns).toMatchObject([
      { hasEnded: true, awaitsEndMark: false, endedAtMs: atSecond(12) },
    ]);
  });
});

describe("a turn that launched a background subagent", () => {
  const launched = [
    [0, "prompt"],
    [5, "call"],
    [6, "result"],
    [6, LAUNCH],
    [10, "reply"],
  ];
  const helper = [
    [50, "call"],
    [90, "result"],
    [200, "reply"],
  ];

  test("is open for as long as the subagent works", () => {
    const { turns, tasks } = chatOf({ main: launched, helper });
    expect(turns).toMatchObject([
      { hasEnded: false, awaitsSubagent: true, idleSinceMs: atSecond(10), endedAtMs: atSecond(200) },
    ]);
    expect(tasks[0].turn).toBe(turns[0]);
  });

  test("does not last past the next prompt", () => {
    const chat = chatOf({ main: [...launched, [100, "prompt"], [110, "reply"]], helper });
    expect(describeTurns(chat)).toEqual(["prompt unfinished 90", "prompt done 10"]);
  });

  test("ends with the reply to the subagent's result", () => {
    const ended = { kind: "task-ended", status: "completed", ref: HELPER };
    const main = [...launched, [200, ended], [200, { kind: "wake", ref: HELPER }], [210, "reply"]];
    expect(chatOf({ main, helper }).turns).toMatchObject([
      { hasEnded: true, awaitsSubagent: false, idleSinceMs: null, endedAtMs: atSecond(210) },
    ]);
  });
});

describe("a wait for permission", () => {
  const unmarked = [
    [0, "prompt"],
    [5, "call"],
    [40, "result"],
    [45, "reply"],
  ];
  const marked = unmarked.toSpliced(2, 0, [30, { kind: "blocked", forMs: 25_000 }]);

  test.each([
    ["is what a marker says", marked, [], [[5, 30]]],
    [
      "starts at a hook's request, and counts once",
      marked,
      [
        [8, REQUEST],
        [40, toolDone(10)],
      ],
      [[8, 30]],
    ],
    [
      "is the rest of a call without its running time",
      unmarked,
      [
        [8, REQUEST],
        [40, toolDone(10)],
      ],
      [[8, 30]],
    ],
    [
      "ends where a hook tells of the answer",
      unmarked,
      [
        [8, REQUEST],
        [20, { kind: "signal", says: "resumed" }],
      ],
      [[8, 20]],
    ],
    [
      "is not ended by a call that was already running",
      unmarked,
      [
        [8, REQUEST],
        [12, toolDone(7)],
      ],
      [],
    ],
    [
      "that begins after the turn is not the turn's",
      unmarked,
      [
        [50, REQUEST],
        [70, toolDone(1)],
      ],
      [],
    ],
  ])("%s", (_, main, signals, expected) => {
    const [{ waits }] = chatOf({ main, signals }).turns;
    expect(waits.map(({ startMs, endMs }) => [startMs, endMs])).toEqual(expected.map((wait) => wait.map(atSecond)));
  });
});

test("an hour's silence leaves a turn unfit for history, unless a subagent worked through it", () => {
  const main = [
    [0, "prompt"],
    [3600, "reply"],
  ];
  expect(chatOf({ main }).turns.map(isFinished)).toEqual([false]);
  expect(
    chatOf({
      main,
      helper: [
        [1200, "call"],
        [2400, "reply"],
      ],
    }).turns.map(isFinished),
  ).toEqual([true]);
});

test("a guess belongs to the turn that had last begun, also one with no reply yet", () => {
  const guess = (leftMs) => ({ kind: "guess", leftMs });
  const { turns, pending } = chatOf({
    main: [
      [0, "prompt"],
      [2, guess(1)],
      [9, "reply"],
      [20, "prompt"],
      [21, guess(2)],
    ],
  });
  expect([...turns, pending].map(({ guesses }) => guesses.map(({ leftMs }) => leftMs))).toEqual([[1], [2]]);
});

describe("built turns", () => {
  function deepFreeze(value) {
    if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
    Object.freeze(value);
    for (const part of value instanceof Map ? value.values() : Object.values(value)) deepFreeze(part);
    return value;
  }

  const CALL = { kind: "call", tool: "Bash", activity: "test" };
  const second = fc.oneof(fc.nat(100), fc.nat(20_000));
  const stepsAmong = (...events) =>
    fc.array(fc.tuple(second, fc.constantFrom(...events)), { maxLength: 30, size: "max" });
  const anyChat = fc.record({
    main: stepsAmong(
      ...["prompt", "reply", "result", "begin", "end", "wake", "restart", "interrupt", "error", "question", "answer"],
      CALL,
      LAUNCH,
      { kind: "prompt", headless: true },
      { kind: "blocked", forMs: 5000 },
      { kind: "guess", leftMs: 60_000 },
    ),
    signals: stepsAmong(REQUEST, toolDone(1), { ...CALL, kind: "signal", says: "tool" }),
    helper: stepsAmong(CALL, "result", "reply"),
  });

  test("can be frozen, and give the same status, runs, causes and history as before", () => {
    const readAll = (chat) => [
      gatherEvidence(chat),
      findStalls(chat),
      collectTurnFacts(chat).map(splitTurnByCause),
      chat.spanEvents(),
      listPastTurns(chat),
      rewindChat(chat, atSecond(50)).turns,
    ];
    fc.assert(
      fc.property(anyChat, (steps) => {
        expect(readAll(deepFreeze(chatOf(steps)))).toEqual(readAll(chatOf(steps)));
      }),
      { seed: 24 },
    );
  });
});
