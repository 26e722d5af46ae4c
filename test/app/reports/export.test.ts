import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { claude, machine } from "../../support/machine.js";

describe("export", () => {
  test("leaves unknown cells empty, and keeps a formula as text", async () => {
    expect(await machine(claude("a", { cwd: "/code/=SUM(1,2)" }).turn(0, 1.5)).text("export --kind turns")).toBe(
      "chat,project,source,model,started_at,duration_s,blocked_s,trigger,outcome,tool_calls,branch,finished,version,agent_s,approval_s,retries_s,compaction_s,hooks_s,subagents_s,tools_s,model_s,unknown_s,approval_inferred_s\r\n" +
        `a,"'=SUM(1,2)",claude-code,claude-opus,2026-03-09T10:00:00.000Z,1.5,,prompt,done,0,main,1,,1.5,0,0,0,0,0,0,1.5,0,0\r\n`,
    );
  });

  test("gives events the roles of who really spoke", async () => {
    const nem = machine(claude().prompt(0).tool(1, "Read").interrupt(1).prompt(5));
    expect((await nem.csv("events")).map(({ role }) => role)).toEqual(["user", "tool", "tool", "assistant"]);
  });

  test("writes a file, but never over a transcript", async () => {
    const chat = claude().turn(0, 5);
    const nem = machine(chat);
    await nem.text("export --kind chats --out chats.csv");
    expect(readFileSync(nem.path("chats.csv"), "utf8")).toContain("chat-1,api,claude-code,5,5,0");
    expect((await nem.run(`export --out ${chat.path}`)).status).toBe(1);
    expect(readFileSync(nem.path(chat.path), "utf8")).toBe(chat.text);
  });
});

test("calls tell their wait from their run", async () => {
  const home = machine(claude().prompt(0).tool(61, "Edit").tool(5, "Bash", { command: "npm test" }).reply(1));
  expect(await home.csv("calls")).toMatchObject([
    { tool: "Edit", command: "", duration_s: "61", ran_s: "", approval_s: "60" },
    { tool: "Bash", command: "npm test", duration_s: "5", ran_s: "5", approval_s: "0" },
  ]);
});

test("a trace has a track for each parallel call and each subagent, and no overlap on any", async () => {
  const chat = claude().prompt(0).call(1, "Agent").call(0, "Bash").result(9).reply(1);
  const subagent = claude("chat-1", { agent: "a" }).prompt(1).tool(3, "Read").reply(1);
  const { traceEvents } = JSON.parse(await machine(chat, subagent).text("export --kind trace"));
  const tracks = traceEvents.filter(({ name }) => name === "thread_name");
  expect(tracks.map(({ args }) => args.name)).toEqual([
    "turns",
    "causes",
    "calls",
    "calls (2)",
    "subagent 1",
    "subagent 1 calls",
  ]);
  for (const { tid } of tracks) {
    const slices = traceEvents.filter((event) => event.ph === "X" && event.tid === tid);
    expect(slices.every(({ ts }, at) => at === 0 || ts >= slices[at - 1].ts + slices[at - 1].dur)).toBe(true);
  }
  expect(traceEvents.find(({ cat }) => cat === "turn")).toMatchObject({
    ts: Date.parse("2026-03-09T10:00Z") * 1000,
    dur: 11e6,
  });
});
