import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { claude, machine } from "../support/machine.js";

/** NTFS has a count of reuses in the top 16 bits of an id, so that neighbours are equal once rounded to a number. */
const LIKE_NTFS = `
  const fs = require("node:fs");
  const { statSync } = fs;
  const records = new Map();
  fs.statSync = (path, options) => {
    const stats = statSync(path, options);
    if (!stats?.isDirectory()) return stats;
    if (!records.has(String(stats.ino))) records.set(String(stats.ino), BigInt(records.size));
    const id = (300n << 48n) | records.get(String(stats.ino));
    return Object.assign(stats, { ino: options?.bigint ? id : Number(id) });
  };`;

test("each folder is entered once, also where ids have 64 bits and a link leads back up", async () => {
  const nem = machine(...["api", "docs", "web"].map((name) => claude(name, { cwd: `/code/${name}` }).turn(0, 5)));
  symlinkSync(nem.path(".claude/projects"), nem.path(".claude/projects/up"));
  const { stdout } = await nem.spawn("import --json", {
    NODE_OPTIONS: `--require ${nem.write("ntfs.cjs", LIKE_NTFS)}`,
  });
  expect(JSON.parse(stdout)).toMatchObject({ files: 3, chats: 3 });
});
