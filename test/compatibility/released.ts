import { readdirSync, readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { machine } from "../support/machine.js";

const RELEASED_HOME = "/home/dev";

export const released = (name) => readFileSync(`fixtures/released/${name}`, "utf8");

/** A machine as nem 0.1 left it, but with every transcript deleted. */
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
  placeStore(nem, "nem.db");
  return nem;
}

/** A machine as nem 0.2 left it, with reports in its spool and a notice that waits, but with no transcript. */
export function laterMachine() {
  const nem = machine();
  nem.write("nem/config.json", released("0.2/config.json"));
  for (const folder of ["spool", "spool/runs", "notices"]) {
    const entries = readdirSync(`fixtures/released/0.2/${folder}`, { withFileTypes: true });
    for (const { name } of entries.filter((entry) => entry.isFile()))
      nem.write(`nem/${folder}/${name}`, released(`0.2/${folder}/${name}`));
  }
  placeStore(nem, "0.2/nem.db");
  return nem;
}

function placeStore(nem, name) {
  const store = new Database(nem.write("nem/nem.db", readFileSync(`fixtures/released/${name}`)));
  for (const table of ["files", "folders"])
    store.prepare(`update ${table} set path = replace(path, ?, ?)`).run(RELEASED_HOME, nem.home);
  store.close();
}
