import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { fields } from "../../core/fields.js";
import type { Environment } from "../../platform/environment.js";
import { Failure } from "../../platform/errors.js";
import { checkHooks, hooksOn, installHooks, removeHooks } from "../setup/hook-settings.js";
import { type Launcher, serverEntry } from "../setup/launcher.js";
import type { AgentSetup, Setup } from "../setup/setup.js";
import { planSkill } from "../setup/skill.js";
import { codexHome } from "./home.js";

const HOOKS = hooksOn("SessionStart UserPromptSubmit PermissionRequest PostToolUse Stop Interrupt SessionEnd");

const TRUST =
  'Codex skips new hooks until you trust them: start `codex`, and at "Hooks need review" choose to trust them.';
const NEVER_FIRED = "The codex hooks have never fired. Codex skips them until you start it and trust them.";

export default {
  home: codexHome,
  files: (environment) => [hooksPath(environment), tomlPath(environment)],
  plan(setup) {
    if (!existsSync(codexHome(setup.environment)) || !setup.live) return null;
    planFiles(setup);
    return setup.undo ? [] : [TRUST];
  },
  check(environment, haveHooksFired) {
    const { installed, warnings } = checkHooks(hooksPath(environment), "codex");
    return { installed, warnings: installed && warnings.length === 0 && !haveHooksFired ? [NEVER_FIRED] : warnings };
  },
} satisfies AgentSetup;

function hooksPath(environment: Environment): string {
  return join(codexHome(environment), "hooks.json");
}

function tomlPath(environment: Environment): string {
  return join(codexHome(environment), "config.toml");
}

function planFiles({ environment, plan, journal, launcher, undo }: Setup): void {
  const hooks = hooksPath(environment);
  plan.edit(hooks, (before) =>
    journal.editJson(hooks, before, (file, places) =>
      undo ? removeHooks(file, places) : installHooks(file, places, HOOKS, launcher),
    ),
  );
  plan.edit(tomlPath(environment), (before) => withServer(before, undo ? null : launcher));
  planSkill(plan, join(codexHome(environment), "skills", "nem", "SKILL.md"), undo);
}

/** The table is appended as text and found again by its comment, so that the rest of the file keeps every byte. */
const HEADER = "[mcp_servers.nem] # added by nem setup";
const OWN_TABLE = /(?:\r?\n)?\[mcp_servers\.nem\] # added by nem setup\r?\n(?:(?!\[)[^\r\n]+\r?\n)*/;

function withServer(before: string | null, launcher: Launcher | null): string | null {
  const toml = before ?? "";
  const hasServer = "nem" in fields(parsed(toml).mcp_servers);
  const own = OWN_TABLE.exec(toml);
  if (!own && (hasServer || !launcher)) return before;
  const [head, tail] = own ? [toml.slice(0, own.index), toml.slice(own.index + own[0].length)] : [toml, ""];
  const newline = toml.includes("\r\n") ? "\r\n" : "\n";
  const after = head + (launcher ? [...(head ? [""] : []), ...tableOf(launcher), ""].join(newline) : "") + tail;
  parsed(after);
  return after || null;
}

function tableOf(launcher: Launcher): string[] {
  const { command, args } = serverEntry(launcher);
  const env = launcher.nemHome ? [`env = { NEM_HOME = ${JSON.stringify(launcher.nemHome)} }`] : [];
  return [HEADER, `command = ${JSON.stringify(command)}`, `args = ${JSON.stringify(args)}`, ...env];
}

function parsed(toml: string): Record<string, unknown> {
  try {
    return parse(toml);
  } catch (error) {
    throw error instanceof TomlError ? new Failure(`it is not TOML that nem can add to (line ${error.line})`) : error;
  }
}
