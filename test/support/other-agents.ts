import { expect } from "vitest";
import { machine } from "./machine.js";

/** The turns that each of the builders in `others.ts` writes. */
export const BOTH = ["prompt done 20", "prompt interrupted 5"];
export const pretty = (value) => JSON.stringify(value, null, 2);

export function withFile(path, text) {
  const home = machine();
  home.write(path, text);
  home.write(".gemini/tmp/api/.project_root", "/code/api\n");
  return home;
}

/** A file at an agent's default place gives its turns, its phases and its row on the board. */
export async function expectToBeFound(source, path, text, turns = BOTH) {
  const home = withFile(path, text);
  expect(await home.turns()).toEqual(turns);
  expect(await home.csv("phases")).toMatchObject([{ project: "api", phase: "verification", remaining_s: "18" }]);
  expect((await home.at("2026-03-09T10:02Z").json("watch --once")).chats).toMatchObject([{ source, state: "ready" }]);
  expect((await home.json("doctor")).problems).toEqual([]);
}
