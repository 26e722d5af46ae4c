import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { findFiles } from "../../src/platform/find-files.js";
import { machine } from "../support/machine.js";

// NTFS has a count of reuses in the top 16 bits of an id, so that neighbours are equal once rounded to a number.
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const records = new Map();
  const statSync = (path, options) => {
    const stats = fs.statSync(path, options);
    if (!stats?.isDirectory()) return stats;
    if (!records.has(String(stats.ino))) records.set(String(stats.ino), BigInt(records.size));
    const id = (300n << 48n) | records.get(String(stats.ino));
    return Object.assign(stats, { ino: options?.bigint ? id : Number(id) });
  };
  return { ...fs, statSync };
});

test("each folder is entered once, also where ids have 64 bits and a link leads back up", () => {
  const home = machine();
  const files = ["api", "docs", "web"].map((folder) => home.write(`chats/${folder}/chat.jsonl`, ""));
  mkdirSync(home.path("chats/zz"));
  symlinkSync(home.path("chats"), home.path("chats/zz/up"));
  expect([...findFiles([{ path: home.path("chats"), keeps: () => true }]).files.keys()].sort()).toEqual(files);
});
