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

const TRUST =
  'Codex skips new hooks until you trust them: start `codex`, and at "Hooks need review" choose to trust them.';
const NEVER_FIRED = "The codex hooks have never fired. Codex skips them until you start it and trust them.";

export default {
  home: codexHome,
  files: (environment) => [hooksPath(environment), tomlPath(environment)],
  plan(setup) {
    const { environment, plan, live, undo } = setup;
    if (!live || !(undo || existsSync(codexHome(environment)))) return null;
    planFiles(setup);
    const notes = planSkill(setup, join(codexHome(environment), "skills", "nem", "SKILL.md"));
    return !undo && plan.changes.some(({ path }) => path === hooksPath(environment)) ? [...notes, TRUST] : notes;
  },
  check(environment, haveHooksFired) {
    const { installed, warnings } = checkHooks(hooksPath(environment), "codex", requireLoadable);
    const problems = [...warnings, ...checkServer(tomlPath(environment))];
    return { installed, warnings: installed && problems.length === 0 && !haveHooksFired ? [NEVER_FIRED] : problems };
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

function planFiles(setup: Setup): void {
  const { environment, undo } = setup;
  const hooks = hooksPath(environment);
  const installed = findInstalledPrograms(hooks);
  const launcher = withInstalledNode(setup.launcher, installed);
  editJsonSettings(setup, hooks, (file, places) => {
    if (undo) return removeHooks(file, places);
    requireLoadable(file);
    installHooks(file, places, HOOKS, { command: hookCommand(launcher, installed, environment) });
  });
  planServer(tomlPath(environment), { ...setup, launcher }, installed);
}

/** Codex silently skips a trusted hook whose command has changed, so a better path to the same Node is no reason. */
function hookCommand(launcher: Launcher, installed: Programs | undefined, environment: Environment): string {
  const isTrusted = readTextOrEmpty(tomlPath(environment)).includes("trusted_hash");
  const isKept = isTrusted && installed?.program === launcher.program && isSameFile(installed.node, launcher.node);
  return buildShellCommand(isKept ? { ...launcher, node: installed.node } : launcher, "hook");
}

/** nem's entry among the MCP servers of config.toml. */

const SERVER = ["mcp_servers", "nem"];
const MARK = "added by nem setup";

/** `hooked` is what nem's hooks run, if they are installed. */
export function planServer(path: string, setup: Setup, hooked: Programs | undefined): void {
  const { plan, journal, launcher, undo } = setup;
  plan.edit(path, (before) =>
    journal.edit(path, (notes) => {
      // A file that cannot have the entry need not be valid, and so cannot hold up the undo of the others.
      if (undo && !/\bnem\b/.test(before ?? "")) return before;
      const file = new TomlFile(before ?? "");
      const server = file.get(SERVER);
      const isMarked = file.findHeader(SERVER)?.includes(MARK) ?? false;
      // Codex drops the comment when it rewrites the servers.
      const { command, args } = fields(server);
      const isAsHooked = hooked !== undefined && command === hooked.node && list(args)[0] === hooked.program;
      const isOwn =
        !isComplete(server) || (startsNemDirectly(server) && (isMarked || (notes.isOwn(SERVER) ?? isAsHooked)));
      if (!undo) notes.setOwn(SERVER, isOwn);
      if (!isOwn || (undo && server === undefined)) return before;
      if (undo) {
        file.remove(SERVER, { comment: MARK, kept: findAddedKeys(server) });
        return file.text === "" && (notes.isOwn([]) ?? isMarked) ? null : file.text;
      }
      if (!isComplete(server)) notes.setOwn([], before === null);
      file.update(SERVER, buildServerKeys(launcher, server), MARK);
      return file.text;
    }),
  );
}

/** What the user has put into nem's table, also by appending a line to the file. Codex itself writes the `tools`. */
function findAddedKeys(server: unknown): Fields {
  const { command: _command, args: _args, tools: _tools, env, ...added } = fields(server);
  const { NEM_HOME: _home, ...variables } = fields(env);
  return Object.keys(variables).length > 0 ? { ...added, env: variables } : added;
}

export function checkServer(path: string): string[] {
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

/** Codex does not start if a server has neither. */
function isComplete(server: unknown): boolean {
  return "command" in fields(server) || "url" in fields(server);
}
