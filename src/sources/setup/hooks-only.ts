/** The set-up of an agent that gets hooks and nothing else: among its settings, or in a file of nem's own. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../platform/environment.js";
import type { JsonFile } from "../../platform/json-file.js";
import {
  checkHooks,
  type Handler,
  type HookSpec,
  findInstalledPrograms,
  installHooks,
  removeHooks,
  readSettings,
} from "./hook-settings.js";
import { editJsonSettings } from "./json-settings.js";
import { buildHarmlessHook, withInstalledNode } from "./launcher.js";
import { requireStrictJson } from "./loadable.js";
import type { AgentSetup, Setup } from "./setup.js";

export type Agent = { readonly source: string; readonly home: AgentSetup["home"]; readonly file: string };

const TIMEOUT_MS = 5000;

export type Settings = {
  readonly hooks: readonly HookSpec[];
  /** The setting with which a user turns all hooks off. */
  readonly offSwitch: { readonly place: readonly string[]; readonly value: boolean };
  readonly onWindows?: Partial<Handler>;
};

/** For settings that nest hooks as Claude Code's do, with time limits in milliseconds, and may hold comments. */
export function setUpHooksInSettings(agent: Agent, { hooks, offSwitch, onWindows }: Settings): AgentSetup {
  const requireLoadable = (file: JsonFile): void => requireStrictJson(file, agent.source, { allowComments: true });
  const switchedOff = (path: string, file: JsonFile): string[] =>
    file.get([...offSwitch.place]) === offSwitch.value
      ? [`${path} sets "${offSwitch.place.join(".")}" to ${offSwitch.value}, so ${agent.source} runs no hooks.`]
      : [];
  return setUpOneFile(agent, {
    edit(path, setup) {
      const { launcher, undo } = setup;
      const warnings: string[] = [];
      editJsonSettings(setup, path, (file, places) => {
        if (undo) return removeHooks(file, places);
        requireLoadable(file);
        const command = buildHarmlessHook(withInstalledNode(launcher, findInstalledPrograms(path)), agent.source);
        installHooks(file, places, hooks, { command, timeout: TIMEOUT_MS, ...(launcher.isWindows && onWindows) });
        warnings.push(...switchedOff(path, file));
      });
      return warnings;
    },
    check(path) {
      const { installed, warnings } = checkHooks(path, agent.source, requireLoadable);
      return { installed, warnings: [...warnings, ...(installed ? switchedOff(path, readSettings(path)) : [])] };
    },
  });
}

/** `edit` gives what the user should be told. */
type FileSetup = { edit(path: string, setup: Setup): string[]; check(path: string): ReturnType<AgentSetup["check"]> };

export function setUpOneFile({ home, file }: Agent, { edit, check }: FileSetup): AgentSetup {
  const pathOf = (environment: Environment): string => join(home(environment), file);
  return {
    home,
    files: (environment) => [pathOf(environment)],
    plan(setup) {
      if (!setup.live || !(setup.undo || existsSync(home(setup.environment)))) return null;
      return edit(pathOf(setup.environment), setup);
    },
    check: (environment) => check(pathOf(environment)),
  };
}
