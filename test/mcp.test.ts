import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { claude, machine, NODE, PROGRAM } from "./machine.js";

async function serverWith(turns) {
  const chat = claude().title("Fix the login");
  for (let turn = 0; turn < turns; turn++) chat.turn(60, 120);
  const home = machine(chat);
  const client = new Client({ name: "test", version: "1" });
  const env = { ...home.env, CLAUDE_CODE_SESSION_ID: "asking-chat" };
  await client.connect(new StdioClientTransport({ command: NODE, args: [PROGRAM, "mcp"], env }));
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? "error: " : ""}${content[0].text}`;
  };
  return { home, client, call };
}

test("the four tools answer briefly, and say what they rest on", async () => {
  const { client, call, home } = await serverWith(30);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["nem_duration", "nem_timeline", "nem_estimate", "nem_eta_write"]);
  const [duration, timeline, estimate] = await Promise.all([
    call("nem_duration", { target: "api" }),
    call("nem_timeline", { target: "api" }),
    call("nem_estimate", { prompt: "fix the failing test" }),
  ]);
  expect(duration).toMatch(/active 1h29m.*\n1 chat, 30 finished turns: typically 2m/);
  expect(timeline).toMatch(/1 session:\n.*1h29m · api · main · Fix the login$/);
  expect(estimate).toContain("30 ");
  expect(await call("nem_eta_write", { state: "working", phase: "review" })).toContain("calibrated on 30 turns");
  expect(await home.json("eta show --chat asking-chat")).toMatchObject({ state: "working", basis: "calibrated" });
});

test("with too little history the agent is told not to guess", async () => {
  const { call } = await serverWith(3);
  expect(await call("nem_estimate")).toMatch(/17 more.*do not guess/s);
});

test("a wrong argument is an error with its cause, and the server goes on", async () => {
  const { call } = await serverWith(3);
  expect(await call("nem_duration", { target: "apu" })).toMatch(/^error: .*Nearest: api/);
  expect(await call("nem_eta_write", { state: "working", phase: "review", min: 9, max: 2 })).toMatch(/^error: .*above/);
  expect(await call("nem_duration")).toContain("3 finished turns");
});
