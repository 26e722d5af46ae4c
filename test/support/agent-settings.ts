import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { machine } from "./machine.js";

export const SETTINGS = ".claude/settings.json";
export const CONFIG = ".codex/config.toml";
export const CODEX_HOOKS = ".codex/hooks.json";
/** What Codex saves when a tool is approved for good. */
export const APPROVAL = '[mcp_servers.nem.tools.nem_estimate]\napproval_mode = "approve"\n';
export const read = (home, path) => readFileSync(home.path(path), "utf8");

/** Every file that is not nem's own, with its text. */
export function snapshot(home) {
  const paths = readdirSync(home.home, { recursive: true }).filter((path) => !/^nem\b/.test(path));
  return Object.fromEntries(paths.map((path) => [path, lstatSync(home.path(path)).isFile() && read(home, path)]));
}

export function withAgents(settings) {
  const home = machine();
  home.write(settings === undefined ? ".claude/history.jsonl" : SETTINGS, settings ?? "");
  home.write(CONFIG, '# mine\nmodel = "gpt"\n');
  return home;
}

/** The variables that make a started nem take this machine for Windows. */
export function asOnWindows(home) {
  const preload = home.write("windows.cjs", 'Object.defineProperty(process, "platform", { value: "win32" });');
  return { NODE_OPTIONS: `--require ${preload}` };
}
