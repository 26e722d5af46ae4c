import { describe, expect, test } from "vitest";
import { second } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

/** Eight chats of one model, a day apart. Each has three replies of 100 tokens. */
function chatsOf(model, replyS, { firstDay = 0, cwd } = {}) {
  return Array.from({ length: 8 }, (_, day) => {
    const chat = claude(`${model}-${day}`, { model, cwd, start: second(86_400 * (firstDay + day - 20) + replyS) });
    for (let turn = 0; turn < 3; turn++) {
      const usage = { id: `reply-${turn}`, usage: { output_tokens: 100 } };
      chat.prompt(60).assistant(1, { type: "thinking" }, "end_turn", usage);
      chat.assistant(replyS - 1 + (day % 2) - 0.5, { type: "text", text: "Done." }, "end_turn", usage);
    }
    return chat;
  });
}

const verdicts = ({ measures }) => measures.map(({ name, verdict }) => `${name} ${verdict}`);

test("a model that takes twice as long is slower, the same on every run", async () => {
  const home = machine(...chatsOf("old", 10), ...chatsOf("new", 20));
  const result = await home.json("compare --by model --between old new");
  expect(result.measures).toMatchObject([
    { name: "turn_p50_s", a: 10, b: 20, ratio: 2, verdict: "slower" },
    { name: "step_p50_s", a: 10, b: 20, verdict: "slower" },
    { name: "tokens_per_s", a: 10, b: 5, ratio: 0.5, verdict: "slower" },
    { name: "calls_per_turn", a: 0, b: 0, ratio: null, verdict: "unclear" },
  ]);
  expect(result.warnings).toEqual([]);
  expect(await home.json("compare --by model --between old new")).toEqual(result);
  expect(verdicts(await home.json("compare --between new old"))).toContain("step_p50_s faster");
});

test("it warns where the sides also differ in project and period", async () => {
  const home = machine(...chatsOf("old", 10), ...chatsOf("new", 20, { firstDay: 10, cwd: "/code/web" }));
  expect((await home.json("compare")).warnings).toEqual([
    expect.stringContaining("differ in project"),
    expect.stringContaining("differ in period"),
  ]);
  expect(await home.json("compare --at 2026-02-26")).toMatchObject({
    a: { name: "before 2026-02-26", chats: 8 },
    b: { chats: 8 },
  });
});

test("with few chats it is unclear, however large the difference", async () => {
  const result = await machine(...chatsOf("old", 10).slice(0, 2), ...chatsOf("new", 90)).json("compare");
  expect(result.measures[0]).toMatchObject({ ratio: 9, low: null, high: null, verdict: "unclear" });
  expect(result.warnings[0]).toContain("fewer than 5 chats");
});

test("Codex's tokens count once, though it repeats them", async () => {
  const count = {
    type: "token_count",
    info: { total_token_usage: { output_tokens: 80 }, last_token_usage: { output_tokens: 80 } },
  };
  const thread = codex().prompt(0).say(4).record(0, "event_msg", count).record(0, "event_msg", count).end(0);
  const { measures } = await machine(thread, ...chatsOf("old", 10)).json("compare --by source --between claude codex");
  expect(measures[2]).toMatchObject({ a: 10, b: 20 });
});

describe("it refuses", () => {
  test.each([
    ["--between old nothing", 1, "There are: old"],
    ["--between old old", 2, "twice"],
    ["--by version", 1, "not two"],
    ["--at 2026-03-01 --by model", 2, "cannot be combined"],
    ["--between old", 2, "between"],
  ])("%s", async (flags, status, message) => {
    expect(await machine(...chatsOf("old", 10)).run(`compare ${flags}`)).toMatchObject({
      status,
      stderr: expect.stringContaining(message),
    });
  });
});

test("a speed that few of a side's chats record is unknown", async () => {
  const silent = chatsOf("new", 20);
  for (const { message } of silent.slice(1).flatMap(({ records }) => records)) delete message.usage;
  const { measures, warnings } = await machine(...chatsOf("old", 10), ...silent).json("compare");
  expect(measures[2]).toMatchObject({ a: 10, b: null, verdict: "unclear" });
  expect(warnings).toEqual([expect.stringContaining("Only 1 of the 8 chats")]);
});
