import { readFileSync } from "node:fs";
import { machine } from "./machine.js";

export const SETTINGS = ".claude/settings.json";
export const read = (home, path) => readFileSync(home.path(path), "utf8");

export function withAgents(settings) {
  const home = machine();
  home.write(settings === undefined ? ".claude/history.jsonl" : SETTINGS, settings ?? "");
  home.write(".codex/config.toml", '# mine\nmodel = "gpt"\n');
  return home;
}
