import Database from "better-sqlite3";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { Random } from "../../../fixtures/random.js";
import { MODEL_VERSION } from "../../../src/forecast/model.js";
import { claude, machine } from "../../support/machine.js";

const START = "2026-03-09T10:00:00Z";
const second = (seconds) => new Date(Date.parse(START) + seconds * 1000).toISOString();

/** Turns of the days before. Each reads a file, goes through `step`, and typically runs for `typicalS` more. */
function past({ turns = 40, typicalS = 200, mode = "default", step = (chat) => chat } = {}) {
  const random = new Random(3);
  const chat = claude("past", { start: "2026-03-05T00:00:00Z" });
  for (let turn = 0; turn < turns; turn++) {
    step(chat.user(60, "go on", { permissionMode: mode }).tool(1, "Read"));
    for (let leftS = random.around(typicalS, 0.3); leftS > 0; leftS -= 200) chat.tool(Math.min(200, leftS), "Bash");
    chat.reply(1);
  }
  return chat;
}

const begin = (mode = "default", id = "now") => claude(id).user(0, "go on", { permissionMode: mode });

async function listMinutes(nem) {
  const rows = parse(await nem.text("calibration --every 1m --rows -"), { columns: true, bom: true });
  return rows.filter(({ chat }) => chat === "now");
}

async function findRecord(nem, kind) {
  return (await nem.json("calibration")).promises.find(({ promise }) => promise === kind);
}

describe("calibration --every", () => {
  test("counts down to a wait for approval, and then to the turn's end", async () => {
    const turn = begin().call(70, "Bash").approve(60).outcome(20, { approved: true }).reply(50);
    const minutes = await listMinutes(machine(past(), turn));
    expect(minutes.map(({ elapsed_s, actual_s, needed_s }) => [elapsed_s, actual_s, needed_s].map(Number))).toEqual([
      [0, 200, 70],
      [60, 140, 10],
      [120, 80, 0],
      [180, 20, 20],
    ]);
  });

  test.each([
    ["default", "30"],
    ["bypassPermissions", "100"],
  ])("in the mode %s, a slow edit leaves %s s until the first need", async (mode, neededS) => {
    const [start] = await listMinutes(machine(past(), begin(mode).call(30, "Edit").result(60).reply(10)));
    expect(start.needed_s).toBe(neededS);
  });

  test("lists an interrupted turn with no actual time, which the default rows leave out", async () => {
    const nem = machine(past(), begin().tool(9, "Bash").user(80, "[Request interrupted by user]"));
    expect(await listMinutes(nem)).toMatchObject([
      { actual_s: "", needed_s: "90" },
      { actual_s: "", needed_s: "30" },
    ]);
    expect(await nem.text("calibration --rows -")).not.toContain("\nnow,");
  });

  test("has the board's free time at each minute, and none in an unusual silence", async () => {
    const nem = machine(past(), begin().tool(9, "Read").reply(400));
    const minutes = await listMinutes(nem);
    for (const minute of [1, 5, 6]) {
      const { free_s } = await nem.at(second(60 * minute)).json("watch --once");
      expect(minutes[minute].free_s).toBe(`${free_s ?? ""}`);
    }
    expect(minutes.map(({ free_s }) => free_s === "")).toEqual([false, false, false, false, false, false, true]);
  });

  test.each([
    ["--every 1m", "Add --rows"],
    ["--every 0s --rows -", "at least 1s"],
    ["--every often --rows -", "not a duration"],
  ])("refuses %s", async (flags, advice) => {
    await expect(machine(past({ turns: 1 })).text(`calibration ${flags}`)).rejects.toThrow(advice);
  });
});

describe("free time", () => {
  const board = (history) => machine(history, begin().tool(1, "Read")).at(second(5)).json("watch --once");

  test("is shorter for someone who approves by hand, though their turns take as long", async () => {
    const unasked = await board(past({ step: (chat) => chat.call(30, "Bash").result(20) }));
    const asked = await board(past({ step: (chat) => chat.call(30, "Edit").result(20) }));
    expect(asked.free_s).toBeLessThan(0.6 * unasked.free_s);
  });

  test.each(["", "past"])("counts approvals before a turn starts, but not for a queue: estimate %s", async (chat) => {
    const ask = async (tool) => {
      const nem = machine(past({ step: (turn) => turn.call(30, tool).result(20) })).at(second(0));
      const queue = await nem.json(`estimate ${chat} --prompt a --prompt b`);
      const byTypical = await nem.json(`estimate ${chat} --prompt a --prompt b --within ${Math.round(queue.p50_s)}s`);
      expect(byTypical.chance).toBeCloseTo(0.5, 1);
      return (await nem.json(`estimate ${chat} --within 2m`)).chance;
    };
    expect(await ask("Edit")).toBeGreaterThan(0.1 + (await ask("Bash")));
  });

  test("is shorter after many interrupts, which leave the window as it was", async () => {
    const interrupted = claude("cut", { start: "2026-03-08T00:00:00Z" });
    for (let turn = 0; turn < 60; turn++)
      interrupted
        .user(60, "go on", { permissionMode: "default" })
        .tool(1, "Read")
        .user(1, "[Request interrupted by user]");
    const nem = machine(past(), begin().tool(1, "Read")).at(second(5));
    const before = await nem.json("watch --once");
    const after = await nem.save(interrupted).json("watch --once");
    expect(after.chats[0].p50_s).toBe(before.chats[0].p50_s);
    expect(after.free_s).toBeLessThan(0.9 * before.free_s);
    expect(after.free_held).toBeLessThan(before.free_held);
  });

  test("cites the record that calibration gives, in which a running turn has no part", async () => {
    const nem = machine(past()).at(second(70));
    const record = await findRecord(nem, "free-time");
    nem.save(begin().tool(65, "Bash"));
    expect(await findRecord(nem, "free-time")).toEqual(record);
    expect((await nem.json("watch --once")).free_held).toBeCloseTo(record.held, 5);
    expect(await nem.text("watch --once")).toContain(`(${Math.round(100 * record.held)}% have held)`);
  });

  test("agrees with a running turn's chance of needing the person", async () => {
    const nem = machine(past(), begin().tool(1, "Read")).at(second(5));
    const { free_s } = await nem.json("watch --once");
    expect((await nem.json(`estimate now --within ${Math.round(free_s)}s`)).chance).toBeCloseTo(0.25, 1);
  });
});

test.each([
  ["default", true],
  ["bypassPermissions", false],
])("a window in the mode %s says that it may ask sooner: %s", async (mode, mayAsk) => {
  const nem = machine(past({ mode }), begin(mode).tool(1, "Read")).at(second(5));
  expect((await nem.json("watch --once")).chats[0].may_ask).toBe(mayAsk);
  expect((await nem.json("estimate now")).may_ask).toBe(mayAsk);
  const statusLine = await nem.text("statusline", { input: JSON.stringify({ session_id: "now" }) });
  for (const text of [await nem.text("watch --once"), await nem.text("estimate now"), statusLine])
    expect(/may\sask\ssooner/.test(text)).toBe(mayAsk);
});

test("a crowded board of 80 columns marks each window that may be cut short, and explains the mark", async () => {
  const cwd = "/code/a-project-with-a-long-name";
  const running = (mode) =>
    claude(mode, { cwd }).title("A title that is far too long to fit").user(0, "go on", { permissionMode: mode });
  const nem = machine(
    past(),
    running("default").say(1, "ETA ~15m").tool(1, "Read"),
    running("bypassPermissions").tool(1, "Read"),
    claude("asking", { cwd }).prompt(0).call(1, "AskUserQuestion"),
  ).at(second(5));
  const lines = (await nem.text("watch --once")).trimEnd().split("\n");
  const marks = lines.filter((line) => line.startsWith("working")).map((line) => line.includes(")*"));
  expect(marks.sort()).toEqual([false, true]);
  expect(lines.at(-1)).toBe("* may ask sooner, for a permission");
  expect(Math.max(...lines.map(({ length }) => length))).toBe(80);
});

test("windows past 10 minutes have a record of their own, apart from the mid-turn score", async () => {
  const nem = machine(past({ typicalS: 1500 })).at(second(0));
  const { by_elapsed, promises } = await nem.json("calibration");
  const late = promises.find(({ promise }) => promise === "late-window");
  expect(by_elapsed.map(({ key }) => key)).toEqual(["0", "30", "60", "120", "300", "600"]);
  expect(late.scored).toBeGreaterThan(20);
  const { held, held_where } = await nem.json("estimate api --elapsed 15m");
  expect([held, held_where]).toEqual([expect.closeTo(late.held, 5), "in api past 10 minutes"]);
});

test("a forecaster and a replay that were saved with another layout are rebuilt", async () => {
  const nem = machine(past(), begin().tool(1, "Read").reply(9));
  const ask = async () => [await nem.json("estimate"), await nem.json("calibration")];
  const fresh = await ask();
  // Earlier layouts were marked with the version of the weights alone.
  const store = new Database(nem.store);
  const setVersion = "update meta set value = json_set(value, '$.model', ?, '$.state', 'AAAAAA==') where name = ?";
  expect(store.prepare(setVersion).run(MODEL_VERSION, "forecaster").changes).toBe(1);
  expect(store.prepare("update replays set fingerprint = ?, state = 'AAAAAA=='").run(MODEL_VERSION).changes).toBe(1);
  store.close();
  expect(await ask()).toEqual(fresh);
});
