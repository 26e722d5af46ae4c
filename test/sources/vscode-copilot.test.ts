import { expect, test } from "vitest";
import { replayChanges } from "../../src/sources/vscode-copilot/index.js";

test("VS Code's changes are replayed, but for those to no place or past the end of a list", () => {
  const changes = [
    { kind: 0, v: { requests: [{ parts: ["a", "b"] }], gone: 1 } },
    { kind: 2, k: ["requests", 0, "parts"], v: ["c"], i: 1 },
    { kind: 3, k: ["gone"] },
    { kind: 1, k: ["requests", 4e9], v: 1 },
    { kind: 1, k: ["missing", "key"], v: 1 },
    { kind: 1, k: ["__proto__", "polluted"], v: 1 },
  ];
  expect(replayChanges(changes)).toEqual({ requests: [{ parts: ["a", "c"] }] });
  expect({}).not.toHaveProperty("polluted");
});
