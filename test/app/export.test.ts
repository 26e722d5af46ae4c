import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { claude, machine } from "../support/machine.js";

describe("export", () => {
  test("leaves unknown cells empty, and keeps a formula as text", async () => {
    expect(await machine(claude("a", { cwd: "/code/=SUM(1,2)" }).turn(0, 1.5)).text("export --kind turns")).toBe(
      "chat,project,source,model,started_at,duration_s,blocked_s,trigger,outcome,tool_calls,branch,finished\r\n" +
        `a,"'=SUM(1,2)",claude-code,claude-opus,2026-03-09T10:00:00.000Z,1.5,,prompt,done,0,main,1\r\n`,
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
