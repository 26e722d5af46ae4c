import * as fs from "node:fs";
import { describe, expect, test } from "vitest";
import { TableChats } from "../../src/sources/table/chats.js";
import { claude, machine } from "../support/machine.js";
import { zstdOfSpaces } from "../support/zstd.js";

describe("past a limit, that item is skipped with a message", () => {
  const MIB = 2 ** 20;

  test("a line", async () => {
    const [prompt, reply] = claude().turn(0, 5).text.split("\n");
    const home = machine();
    const path = home.write(claude().path, `${prompt}\n`);
    fs.truncateSync(path, 65 * MIB);
    fs.appendFileSync(path, `\n${reply}\n`);
    expect((await home.run("import")).stderr).toContain("over the limit of 64 MiB");
    expect((await home.total()).active_s).toBe(5);
  });

  test.each([
    ["a table", "chat,role,timestamp\n"],
    ["a document", '{\n  "sessionId": "a",\n'],
  ])("%s", async (_, start) => {
    const home = machine();
    fs.truncateSync(home.write("large", start), 257 * MIB);
    expect(await home.run("import large")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("over the limit of 256 MiB"),
    });
  });

  test.each([
    ["1,000,000 rows", 1_000_001, () => "c"],
    ["250,000 chats", 250_001, (row) => `c${row}`],
  ])("a table of over %s", (limit, rows, chatOf) => {
    const chats = new TableChats();
    for (let row = 1; row < rows; row++) chats.add({ chat: chatOf(row) }, row, undefined);
    expect(() => chats.add({ chat: chatOf(0) }, 0, undefined)).toThrow(`over the limit of ${limit}`);
  });

  test("a compressed file", async () => {
    const home = machine(claude().turn(0, 5));
    home.write(".codex/sessions/bomb.jsonl.zst", zstdOfSpaces(3000 * MIB));
    expect(await home.run("import")).toMatchObject({ status: 0, stderr: expect.stringContaining("limit of 2 GiB") });
  });
});
