import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";
import type { JsonFile } from "../../platform/json-file.js";
import { isSameFile } from "../../platform/lasting-paths.js";
import { readTextOrEmpty } from "../../platform/side-file.js";
import { checkHooks, hooksOn, findInstalledPrograms, installHooks, removeHooks } from "../setup/hook-settings.js";
import { editJsonSettings } from "../setup/json-settings.js";
import { type Launcher, type Programs, buildShellCommand, withInstalledNode } from "../setup/launcher.js";
import { requireStrictJson } from "../setup/loadable.js";
import type { AgentSetup, Setup } from "../setup/setup.js";
import { planSkill } from "../setup/skill.js";
import { codexHome } from "./home.js";
import { checkServer, planServer } from "./server-table.js";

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
