import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { onTestFinished } from "vitest";
import { claude, machine } from "./machine.js";

/** A machine with this many turns of two minutes, and a client of the server that `transportTo` starts on it. */
export async function serverWith(turns, transportTo) {
  const chat = claude().title("Fix the login");
  for (let turn = 0; turn < turns; turn++) chat.turn(60, 120);
  const home = machine(chat);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transportTo(home));
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return `${isError ? "error: " : ""}${content[0].text}`;
  };
  return { home, client, call };
}
