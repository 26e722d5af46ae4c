import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { expect, test } from "vitest";
import { serverWith } from "../../support/mcp-client.js";

function inProcess(home) {
  const { stdin, stdout } = home.open("mcp");
  // Both ends frame messages alike, and only the server's transport takes streams.
  return new StdioServerTransport(stdout, stdin);
}

test("with too little history the agent is told not to guess", async () => {
  const { call } = await serverWith(3, inProcess);
  expect(await call("nem_estimate")).toMatch(/17 more.*do not guess/s);
});

test("a wrong argument is an error with its cause, and the server goes on", async () => {
  const { call } = await serverWith(3, inProcess);
  expect(await call("nem_duration", { target: "apu" })).toMatch(/^error: .*Nearest: api/);
  expect(await call("nem_eta_write", { state: "working", phase: "review", min: 9, max: 2 })).toMatch(/^error: .*above/);
  expect(await call("nem_duration")).toContain("3 finished turns");
});
