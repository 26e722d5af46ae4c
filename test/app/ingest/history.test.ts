import { renameSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { twoTurns } from "../../support/histories.js";
import { claude, machine } from "../../support/machine.js";

describe("history", () => {
  test("outlives its transcripts, and a moved one counts once", async () => {
    const chat = twoTurns();
    const nem = machine(chat);
    const before = await nem.json("stats");
    renameSync(nem.path(chat.path), nem.path(".claude/projects/moved.jsonl"));
    expect(await nem.json("stats")).toEqual(before);
    rmSync(nem.path(".claude"), { recursive: true });
    expect(await nem.json("stats")).toEqual(before);
  });

  test("that a fork repeats belongs to the original, in either order of import", async () => {
    const original = twoTurns("z-original");
    const fork = original.fork("a-fork").turn(10, 4);
    for (const [first, second] of [
      [original, fork],
      [fork, original],
    ]) {
      const nem = machine(first);
      await nem.text("import");
      const turns = await nem.save(second).csv("turns");
      expect(turns.map((turn) => `${turn.chat} ${turn.duration_s}`)).toEqual([
        "z-original 20",
        "z-original 30",
        "a-fork 4",
      ]);
    }
  });

  test("of a subagent counts once its parent arrives", async () => {
    const subagent = claude("chat-1", { agent: "a1" }).prompt(1200).tool(1199, "Bash").reply(1199);
    const nem = machine(subagent);
    expect((await nem.total()).active_s).toBe(0);
    nem.save(claude().prompt(0).call(1, "Agent").result(3599).reply(1));
    expect(await nem.total()).toMatchObject({ active_s: 3601, turns: 1, chats: 1, messages: 8 });
  });
});
