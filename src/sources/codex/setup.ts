/** Sets up Codex: its hooks in `hooks.json`, nem's MCP server in `config.toml`, and the skill. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Fields, fields, list } from "../../core/fields.js";
import type { JsonFile } from "../../platform/editing/json-file.js";
import { TomlFile } from "../../platform/editing/toml-file.js";
import { readText } from "../../platform/editing/user-file.js";
import type { Environment } from "../../platform/environment.js";
import { explainError } from "../../platform/errors.js";
import { isSameFile } from "../../platform/files/lasting-paths.js";
import { readTextOrEmpty } from "../../platform/files/optional-files.js";
import { checkHooks, findInstalledPrograms, hooksOn, installHooks, removeHooks } from "../setup/hook-settings.js";
import {
  buildServerKeys,
  buildShellCommand,
  type Launcher,
  type Programs,
  startsNemDirectly,
  withInstalledNode,
} from "../setup/launcher.js";
import { requireStrictJson } from "../setup/loadable.js";
import { type AgentSetup, editJsonSettings, type Setup } from "../setup/setup.js";
import { planSkill } from "../setup/skill.js";
import { codexHome } from "./home.js";

const HOOKS = hooksOn("SessionStart UserPromptSubmit PermissionRequest PostToolUse Stop Interrupt SessionEnd");

const SERVER = ["mcp_servers", "nem"];
/** The comment that setup puts on the header of the server's TOML table, to recognise the table later as its own. */
const MARK = "added by nem setup";

const TRUST_REMINDER =
  'Codex skips new hooks until you trust them: start `codex`, and at "Hooks need review" choose to trust them.';
const NEVER_FIRED_WARNING = "The codex hooks have never fired. Codex skips them until you start it and trust them.";

export default {
  home: codexHome,
  files: (environment) => [hooksPath(environment), tomlPath(environment)],
  plan(setup) {
    const { environment, plan, live, undo } = setup;
    if (!live) return null;
    if (!undo && !existsSync(codexHome(environment))) return null;
    const installed = findInstalledPrograms(hooksPath(environment));
    const withSameNode = { ...setup, launcher: withInstalledNode(setup.launcher, installed) };
    planHooks(withSameNode, installed);
    planServer(withSameNode, installed);
    const messages = planSkill(setup, join(codexHome(environment), "skills", "nem", "SKILL.md"));
    const changesHooks = plan.changes.some(({ path }) => path === hooksPath(environment));
    return changesHooks && !undo ? [...messages, TRUST_REMINDER] : messages;
  },
  check(environment, haveHooksFired) {
    const health = checkHooks(hooksPath(environment), "codex", requireLoadable);
    const warnings = [...health.warnings, ...checkServer(tomlPath(environment))];
    if (health.installed && warnings.length === 0 && !haveHooksFired) warnings.push(NEVER_FIRED_WARNING);
    return { installed: health.installed, warnings };
  },
} satisfies AgentSetup;

function hooksPath(environment: Environment): string {
  return join(codexHome(environment), "hooks.json");
}

function tomlPath(environment: Environment): string {
  return join(codexHome(environment), "config.toml");
}

function requireLoadable(file: JsonFile): void {
  requireStrictJson(file, "Codex");
}

/** `installed` is what nem's hooks run now, if there are any. */
function planHooks(setup: Setup, installed: Programs | undefined): void {
  const { environment, launcher, undo } = setup;
  editJsonSettings(setup, hooksPath(environment), (file, edits) => {
    if (undo) return removeHooks(file, edits);
    requireLoadable(file);
    installHooks(file, edits, HOOKS, { command: buildHookCommand(launcher, installed, environment) });
  });
}

/**
 * Codex silently skips a trusted hook whose command has changed. So a trusted hook keeps its existing path to Node, as
 * long as that path leads to the same Node.
 */
function buildHookCommand(launcher: Launcher, installed: Programs | undefined, environment: Environment): string {
  const isTrusted = readTextOrEmpty(tomlPath(environment)).includes("trusted_hash");
  const keepsNode = isTrusted && installed?.program === launcher.program && isSameFile(installed.node, launcher.node);
  return buildShellCommand(keepsNode ? { ...launcher, node: installed.node } : launcher, "hook");
}

/** Plans nem's entry among the MCP servers. An entry that the user wrote by hand is left alone. */
function planServer({ environment, plan, journal, launcher, undo }: Setup, installed: Programs | undefined): void {
  const path = tomlPath(environment);
  plan.edit(path, (before) =>
    journal.edit(path, (notes) => {
      // Undo does not parse a file that never mentions nem, so a syntax error in that file cannot block the undo of the
      // other files.
      if (undo && !/\bnem\b/.test(before ?? "")) return before;
      const file = new TomlFile(before ?? "");
      const server = file.get(SERVER);
      const isMarked = file.findHeader(SERVER)?.includes(MARK) ?? false;
      // Codex drops the mark when it rewrites its list of servers. The journal then says who wrote the entry. Failing
      // that, the entry counts as setup's if it runs the same programs as nem's hooks.
      const isBySetup = isMarked || (notes.isOwn(SERVER) ?? runsSamePrograms(server, installed));
      const isOwn = !isComplete(server) || (startsNemDirectly(server) && isBySetup);

      if (undo) {
        if (!isOwn || server === undefined) return before;
        file.remove(SERVER, { comment: MARK, kept: findAddedKeys(server) });
        const isFileBySetup = notes.isOwn([]) ?? isMarked;
        return file.text === "" && isFileBySetup ? null : file.text;
      }

      notes.setOwn(SERVER, isOwn);
      if (!isOwn) return before;
      if (!isComplete(server)) notes.setOwn([], before === null);
      file.update(SERVER, buildServerKeys(launcher, server), MARK);
      return file.text;
    }),
  );
}

function runsSamePrograms(server: unknown, programs: Programs | undefined): boolean {
  const { command, args } = fields(server);
  return programs !== undefined && command === programs.node && list(args)[0] === programs.program;
}

/**
 * The keys that the user has added to nem's table, perhaps by appending a line to the file. `tools` is left out, since
 * Codex itself writes that key.
 */
function findAddedKeys(server: unknown): Fields {
  const { command: _command, args: _args, tools: _tools, env, ...added } = fields(server);
  const { NEM_HOME: _home, ...variables } = fields(env);
  return Object.keys(variables).length > 0 ? { ...added, env: variables } : added;
}

/** Warns of a `config.toml` with which Codex cannot start. */
function checkServer(path: string): string[] {
  try {
    const server = new TomlFile(readText(path) ?? "").get(SERVER);
    if (server === undefined || isComplete(server)) return [];
    return [
      `${path} has settings for the MCP server nem but no command, so Codex cannot start. ` +
        "`nem setup` repairs the entry, and `nem setup --undo` removes it.",
    ];
  } catch (error) {
    return [`${path}: ${explainError(error)}.`];
  }
}

/** Codex does not start if a server has neither a command nor a URL. */
function isComplete(server: unknown): boolean {
  return "command" in fields(server) || "url" in fields(server);
}
