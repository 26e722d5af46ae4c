import { describe, expect, test } from "vitest";
import { START, second, states, yesterday } from "../../support/board.js";
import { claude, codex, machine } from "../../support/machine.js";

describe("the board, from transcripts alone", () => {
  test("puts the most urgent chat first", async () => {
    const home = machine(
      claude("busy").prompt(0).call(5, "Bash"),
      claude("delegating").prompt(0).launchSubagent(2, "a1").reply(2),
      codex("finished").prompt(0).reply(10),
      claude("asking").prompt(0).call(20, "AskUserQuestion"),
    );
    expect(await states(home, 30)).toEqual([
      "asking needs-input",
      "finished ready",
      "busy working",
      "delegating waiting",
    ]);
  });

  test("drops a chat that has exited, and one that is long idle", async () => {
    const home = machine(claude("gone").turn(0, 5).exit(1, 0.1), claude("idle").turn(0, 5));
    expect(await states(home, 60)).toEqual(["idle ready"]);
    expect(await states(home, 4 * 3600)).toEqual([]);
  });

  test("gives a running turn a window, and marks one that is unusually long or silent", async () => {
    const long = claude("long").prompt(0);
    for (let step = 0; step < 60; step++) long.tool(59, "Read");
    const fresh = claude("fresh", { start: second(3590) }).prompt(0);
    const home = machine(yesterday(), long, fresh, claude("silent").prompt(0).call(5, "Bash"));
    const rows = Object.fromEntries(
      (await home.at(second(3601)).json("watch --once")).chats.map((row) => [row.chat, row]),
    );
    expect(rows.fresh).toMatchObject({ unusual: null, since: "2026-03-09T10:59:50.000Z" });
    expect(rows.fresh.p10_s).toBeLessThan(60);
    expect(rows.fresh.p90_s).toBeGreaterThan(60);
    expect([rows.long.unusual, rows.silent.unusual]).toEqual(["long", "silent"]);
  });

  test("shows a hand-written record, counted down", async () => {
    const home = machine().at(START);
    await home.text("eta write --file task.json --state working --phase review --min 5 --max 12");
    expect((await home.at(second(60)).json("watch --once")).chats).toMatchObject([
      { state: "working", phase: "review", p10_s: 240, p50_s: null, p90_s: 660, basis: "declared" },
    ]);
  });
});
