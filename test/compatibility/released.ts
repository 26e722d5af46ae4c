import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { machine } from "../support/machine.js";

const RELEASED_HOME = "/home/dev";

export const released = (name) => readFileSync(`fixtures/released/${name}`, "utf8");

/** A machine as the release left it, but with every transcript deleted. */
export function releasedMachine() {
  const nem = machine();
  const files = {
    "nem/config.json": "config.json",
    "nem/setup.json": "setup.json",
    "task/eta.json": "eta.json",
    ".claude.json": "after-setup/claude.json",
    ".claude/settings.json": "after-setup/settings.json",
    ".codex/config.toml": "after-setup/config.toml",
    ".codex/hooks.json": "after-setup/hooks.json",
  };
  for (const [path, name] of Object.entries(files)) nem.write(path, released(name).replaceAll(RELEASED_HOME, nem.home));
  const store = new Database(nem.write("nem/nem.db", readFileSync("fixtures/released/nem.db")));
  for (const table of ["files", "folders"])
    store.prepare(`update ${table} set path = replace(path, ?, ?)`).run(RELEASED_HOME, nem.home);
  store.close();
  return nem;
}
