import { expect, test } from "vitest";
import { Reading } from "../../../src/sources/reading/reading.js";
import { defineState, saveStates } from "../../../src/sources/reading/state.js";

const getState = defineState("test", () => ({ chat: undefined, count: 0, calls: new Map(), open: new Set() }));

function startNextPass(file) {
  const next = new Reading(file.path);
  next.savedStates = JSON.parse(JSON.stringify(saveStates(file)));
  return next;
}

test("a state comes back as it was, also after a pass that did not use it", () => {
  const file = new Reading("chat.jsonl");
  const state = getState(file);
  state.count = 2;
  state.calls.set(7, { tool: "Bash" }).set("__proto__", "an id like any other");
  state.open.add(7);
  expect(getState(startNextPass(startNextPass(file)))).toStrictEqual(state);
});

test("each file has a state of its own", () => {
  getState(new Reading("one.jsonl")).open.add(7);
  expect(getState(new Reading("two.jsonl")).open.size).toBe(0);
});
